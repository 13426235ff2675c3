#pragma once

#include <string_view>

#include "engine/rules/catalog.h"
#include "engine/rules/devices/selections.h"

namespace muster {

// One of NVIDIA's DRA devices other than MIG.
bool IsWholeGpuDevice(std::string_view driver, std::string_view device);

// Tells how many of NVIDIA's GPUs a request could be given, whatever DeviceClass it names.
class GpuOffer {
 public:
  // Reads slices and device classes. `present` is false for an object that is gone.
  void Take(const Object& object, bool present);

  // On the node that has the most for it, whether or not they are free.
  int MostFor(const DeviceRequest& request);

 private:
  int MostOnOneNode(const Selection& selection) const;

  Catalog<DeviceClass> classes_;
  NodeTable no_nodes_;
  DeviceInventory gpus_{no_nodes_};
  Selections selections_{gpus_};
};

}  // namespace muster
