#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/base/catalog.h"
#include "engine/base/ids.h"
#include "engine/devices/inventory.h"
#include "engine/devices/selections.h"
#include "model/claims.h"
#include "model/gpu.h"
#include "model/node.h"
#include "model/object.h"

namespace muster {

// What speaks against each device: its taints, whether from its slice or from a rule, and what its GpuNode says.
class DeviceFitness {
 public:
  struct Marks {
    std::vector<const Taint*> taints;
    GpuHealth health = GpuHealth::kHealthy;  // A cordoned GPU counts as quarantined.
  };

  // True if the object is a DeviceTaintRule, or a GpuNode that changes which GPUs are fit for use.
  bool Set(const Object& object);
  bool Forget(const Object& object);
  void ClassesChanged() { refreshed_version_ = 0; }

  // Costs O(devices) if anything changed. Call it before reading.
  void Refresh(const DeviceInventory& inventory, const Catalog<DeviceClass>& classes, Selections& selections);

  const Marks& operator[](DeviceIndex device) const { return marks_[Index(device)]; }
  // Null if the node has no agent.
  const GpuNode* GpusOf(std::string_view node_name) const { return gpu_nodes_.Find(node_name); }

 private:
  void ApplyRule(const DeviceTaintRule& rule, const DeviceInventory& inventory, const Selection& selection);

  Catalog<DeviceTaintRule> rules_;
  Catalog<GpuNode> gpu_nodes_;
  std::vector<Marks> marks_;
  uint64_t refreshed_version_ = 0;
};

// The UUID of the GPU that the device is, or is a part of. Empty if it gives none.
std::string_view GpuUuidOf(const DeviceState& device);

}  // namespace muster
