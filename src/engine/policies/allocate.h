#pragma once

#include <optional>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/placement/placer.h"
#include "engine/policies/plan.h"
#include "engine/policies/shared/binding.h"

namespace muster {

// Places the request on capacity that is free, or kept for the gang.
inline std::optional<Plan> Allocate(Cluster& cluster, Gang& gang, GangRequest& request,
                                    PlacementProgress* progress = nullptr) {
  return PlanBinds(cluster, gang, request, {}, progress);
}

}  // namespace muster
