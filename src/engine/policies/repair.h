#pragma once

#include <optional>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/policies/plan.h"

namespace muster {

// A gang that is partly bound has first claim on capacity. If it was never whole and stays so, it gives up what it has.

// Holds a place for as many of its missing members as have one, if that is more than before.
std::optional<Plan> HoldForRepair(Cluster& cluster, Gang& gang, const GangRequest& request);
// Evicts a gang that was never whole and has stayed partial past its timeout. Requires: it cannot be completed now.
std::optional<Plan> EvictIfStranded(const Cluster& cluster, Gang& gang);
// An earlier leader began to evict the gang and died. What is left of it only wastes its GPUs.
std::optional<Plan> FinishEviction(const Cluster& cluster, Gang& gang);
// Ends the gang's hold if it no longer waits for what that is for.
std::optional<Plan> EndNeedlessHold(Gang& gang);

}  // namespace muster
