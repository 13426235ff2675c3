#pragma once

#include "engine/policies/plan.h"

namespace muster {

// Stops the pods that had been bound by the time in `muster.dev/requeue`. Their replacements are bound later, so the
// request is met once, whichever leader sees it. To be called after each Sync.
void RequeueOnRequest(Cluster& cluster, Gang& gang, const PlanSink& apply);

}  // namespace muster
