#pragma once

#include <optional>

#include "engine/eviction/preemption.h"

namespace muster {

// Reclaims for a member above its gang's minimum, and for as many more like it as a guarantee covers and victims can
// be found for. They share one hold, so that their victims drain together.
PreemptionOutcome ReclaimForElastic(Cluster& cluster, Gang& gang, Member& first);

// The waiting members that the gang's hold is for, or with no hold those that were nominated. Nothing if there are
// none.
std::optional<Lineup> ReclaimingLineup(Cluster& cluster, const Gang& gang);

}  // namespace muster
