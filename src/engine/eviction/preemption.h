#pragma once

#include <optional>

#include "engine/gangs/lineup.h"

namespace muster {

struct PreemptionOutcome {
  bool made_room = false;  // The gang now has a hold.
  // Otherwise, what could change that.
  std::optional<ShapeCount> reach;  // The pods of this shape that would fit with every possible victim gone.
  Time retry_at = kNever;
  bool budgets_in_the_way = false;
};

// Makes room for the lineup by priority or by its queue's guarantee, if the whole of it then fits: holds of others
// end first, then elastic members go, then whole gangs; the lowest priority first, then the least work lost.
PreemptionOutcome Preempt(Cluster& cluster, Gang& gang, const Lineup& lineup);

// Sets aside the pods that are on their way out, except those that have taken too long over it.
void LiftLeaving(Cluster& cluster, Trial& trial);

}  // namespace muster
