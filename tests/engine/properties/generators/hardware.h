#pragma once

#include <string>

#include "tests/engine/properties/world/api_server.h"

namespace muster::properties {

// A node, and how it serves its GPUs.
struct Machine {
  std::string name;
  std::string rack;
  int gpus = 8;
  GpuRoute route = GpuRoute::kDevicePlugin;
  std::string_view resource = kGpu;
};

// Its Node, its GpuNode and any ResourceSlice.
void AddMachine(ApiServer& api, const Machine& machine);
void RemoveMachine(ApiServer& api, const Machine& machine);

// A claim for DRA devices. Its template is added if it is the first of its kind.
ClaimUse ClaimFor(ApiServer& api, int gpus, bool large);

// Volume claims that exist before any job: one that is reached only from rack r0, and one for a single pod at a time.
inline constexpr std::string_view kRackVolumeClaim = "in-r0";
inline constexpr std::string_view kExclusiveVolumeClaim = "exclusive";
void AddSharedVolumes(ApiServer& api);
// A volume that waits for a claim, and is reached only from this node.
void AddLocalVolume(ApiServer& api, const std::string& name, const std::string& node);
void AddClaimForLocalVolume(ApiServer& api, const std::string& name);

}  // namespace muster::properties
