#pragma once

#include <string>
#include <vector>

#include "model/object_ref.h"

namespace muster {

struct GpuGrant {
  int index = 0;  // In the node's GpuNode.
  int milli = 0;
  std::string uuid;

  bool operator==(const GpuGrant&) const = default;
};

// An unbound claim, and the volume chosen for it.
struct VolumeGrant {
  ObjectRef claim;
  ObjectRef volume;  // Empty when one is to be provisioned for the pod's node.

  bool operator==(const VolumeGrant&) const = default;
};

// What a pod is given beside its node.
struct Grants {
  std::vector<GpuGrant> gpus;  // Only on the direct route.
  std::vector<VolumeGrant> volumes;

  bool operator==(const Grants&) const = default;
};

}  // namespace muster
