#pragma once

#include <optional>
#include <vector>

#include "engine/base/ids.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/placement/placer.h"
#include "engine/policies/plan.h"

namespace muster {

// If the queue and the nodes have room for the whole request as the ledger is, plans to bind its members and to hold
// a place for its placeholders. It looks at what is kept for the gang first, then at `favoured` nodes, then anywhere.
// The request must outlive the plan.
std::optional<Plan> PlanBinds(Cluster& cluster, Gang& gang, GangRequest& request, std::vector<NodeId> favoured,
                              PlacementProgress* progress);

}  // namespace muster
