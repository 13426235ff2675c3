#pragma once

#include "engine/policies/plan.h"

namespace muster {

// When a lent reservation must have its nodes back, for the work on them to be gone by its start.
Time LendingEnds(const Cluster& cluster, const Booking& booking);

// Stops the work that has to give way, each as late as still has it gone by the start, and none before the end that it
// declared. Returns when to look again.
Time ClearForStart(Cluster& cluster, const Booking& booking, const PlanSink& apply);

// Whether pods that are not its own have some of what its hold is for.
bool IsOccupied(const Cluster& cluster, const Booking& booking);

}  // namespace muster
