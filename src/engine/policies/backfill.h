#pragma once

#include <optional>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/ledger/holds.h"
#include "engine/placement/placer.h"
#include "engine/policies/plan.h"
#include "model/time.h"

namespace muster {

// Work that has declared its run time may use held capacity if it will be gone before the hold is needed. So may work
// whose run time is only a guess, but as that cannot be enforced, not a reservation's.

// When the gang would have ended if it started now; kNever if it may not backfill.
Time BackfillEnd(const Cluster& cluster, const Gang& gang);
// The latest end with which a request like this one could use any hold; nothing if no hold has room for it.
std::optional<Time> LatestBackfillEnd(Cluster& cluster, const Gang& gang, const GangRequest& request);
// Whether so few holds could be used that they are tried before free capacity is. Otherwise they are tried after it.
bool BackfillsFirst(const Cluster& cluster, const Gang& gang);

// Places the request with such holds set aside, and on them for choice. Nothing, and quickly, if there are none.
std::optional<Plan> Backfill(Cluster& cluster, Gang& gang, GangRequest& request, PlacementProgress* progress = nullptr);

// Evicts work that was let into a starving gang's hold and has outrun its declared time, once nothing else is in the
// hold's way. Returns when to look again, unless something else on its nodes ends first.
Time EvictOverruns(Cluster& cluster, Hold& hold, const PlanSink& apply);

}  // namespace muster
