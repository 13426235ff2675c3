#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/devices/inventory.h"
#include "engine/devices/search.h"
#include "model/allocation.h"
#include "model/claims.h"

namespace muster {

// The allocation that those of `picks` that serve `claim` make: results, config and the nodes that can use them.
AllocationResult DescribeAllocation(const ResourceClaim& claim, const std::vector<DevicePick>& picks,
                                    const DeviceInventory& inventory, const std::string& node_name);

// Whether a constraint's or a config's list of requests covers `name`, which may be `main/sub`.
bool CoversRequest(const std::vector<std::string>& listed, std::string_view name);

}  // namespace muster
