#pragma once

#include "engine/policies/plan.h"

namespace muster {

// Holds a running gang to its queue's maxRuntime: a warning first, and then a stop from which it does not come back.
// To be called after each Sync. It has the gang synced again when the next step is due.
void EnforceTimeLimit(Cluster& cluster, Gang& gang, const PlanSink& apply);

}  // namespace muster
