#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "model/allocation.h"
#include "model/object_ref.h"

namespace muster {

struct GpuGrant {
  int index = 0;  // In the node's GpuNode.
  int milli = 0;
  std::string uuid;
  int64_t dust = 0;  // What a share given as memory takes beyond `milli`, in thousandths of a byte.

  bool operator==(const GpuGrant&) const = default;
};

// An unbound claim, and the volume chosen for it.
struct VolumeGrant {
  ObjectRef claim;
  ObjectRef volume;  // Empty when one is to be provisioned for the pod's node.

  bool operator==(const VolumeGrant&) const = default;
};

// A ResourceClaim to reserve for the pod, and the devices that it has or is to be given.
struct ClaimGrant {
  ObjectRef claim;  // Empty in a hold for a pod that does not exist yet.
  AllocationResult allocation;
  // For a claim that is yet to be made for the pod's extended resources: their names and device classes. Its devices'
  // requests are named as the resources.
  std::vector<std::pair<std::string, std::string>> extended_resources;
  bool of_pod_group = false;  // The pod's PodGroup owns the claim.

  bool operator==(const ClaimGrant&) const = default;
};

// What a pod is given beside its node.
struct Grants {
  std::vector<GpuGrant> gpus;  // Only on the direct route.
  std::vector<VolumeGrant> volumes;
  std::vector<ClaimGrant> claims;

  bool operator==(const Grants&) const = default;
};

}  // namespace muster
