#pragma once

#include <string>
#include <vector>

#include "engine/rules/devices/search.h"

namespace muster {

// The allocation that those of `picks` that serve `claim` make: results, config and the nodes that can use them.
Allocation DescribeAllocation(const ResourceClaim& claim, const std::vector<DevicePick>& picks,
                              const DeviceInventory& inventory, const std::string& node_name);

// One request for a reader: `2 gpu.nvidia.com devices`, with `or` between its alternatives.
std::string DescribeAsk(const std::vector<DeviceRequest>& alternatives);

// Whether a constraint's or a config's list of requests covers `name`, which may be `main/sub`.
bool CoversRequest(const std::vector<std::string>& listed, std::string_view name);

}  // namespace muster
