#pragma once

#include <optional>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/placement/victims.h"
#include "engine/policies/plan.h"
#include "engine/policies/shared/forecast.h"
#include "model/time.h"

namespace muster {

// A gang that has waited too long gets a hold on the place that will be free soonest. Nothing is evicted for it.

// When the gang has waited long enough for a hold; kNever if it never gets one.
Time StarvesAt(const Cluster& cluster, const Gang& gang);

struct Starvation {
  std::optional<Plan> plan;
  bool must_queue = false;  // Other holds have all that may be held, or the nodes have no place for it.
  Time ask_again_at = kNever;
};

// Holds capacity for the gang, or moves its hold to where it will now be free sooner. Requires: it starves.
Starvation HoldForStarving(Cluster& cluster, Forecaster& forecaster, Gang& gang, const GangRequest& request,
                           VictimProgress* progress = nullptr);

}  // namespace muster
