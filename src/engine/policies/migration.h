#pragma once

#include "engine/gangs/cluster.h"
#include "engine/policies/plan.h"

namespace muster {

// Ends the moves that are over, and finds another place for those whose hold has been broken. O(moves).
void KeepMigrations(Cluster& cluster, const PlanSink& apply);
// Takes up the moves that an earlier leader began, from the marks on the pods that it evicted. O(pods) if there are
// any.
void ResumeMigrations(Cluster& cluster, const PlanSink& apply);

}  // namespace muster
