#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/sources/source.h"

namespace muster {

// A device that the kubelet gave to a pod.
struct DeviceGrant {
  std::string pod;     // `namespace/name`.
  std::string device;  // A device plugin's id, or the name that NVIDIA's DRA driver uses.
  bool of_gpu = true;  // Else its resource is not known to be a GPU or a part of one, though it may be.

  bool operator==(const DeviceGrant&) const = default;
};

// The devices in a `v1.ListPodResourcesResponse`. Throws SourceError.
std::vector<DeviceGrant> ParsePodResources(std::string_view message);

// Asks the kubelet. Throws std::runtime_error.
std::vector<DeviceGrant> ListPodResources(const std::string& socket_path, Duration timeout);

// Sets each GPU's users. Where some device cannot be traced to its GPU, the GPUs without a known user are left as they
// were rather than called free.
void AddUsers(const std::vector<DeviceGrant>& grants, Reading& reading);

}  // namespace muster
