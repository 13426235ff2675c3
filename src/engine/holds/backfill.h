#pragma once

#include <optional>

#include "engine/cluster.h"

namespace muster {

// When a bound pod has said that it will be gone; kNever if it has not.
Time DeclaredEnd(const Member& member);

// When the gang would have ended if it started now; nothing if it may not backfill.
std::optional<Time> BackfillEnd(const Cluster& cluster, const Gang& gang);

// Evicts work that was let into the hold and has outrun its declared time, once nothing else is in the hold's way.
// Returns when to look again, unless something else on its nodes ends first.
Time EvictOverruns(Cluster& cluster, const Hold& hold);

}  // namespace muster
