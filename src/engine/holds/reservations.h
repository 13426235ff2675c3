#pragma once

#include "engine/cluster.h"

namespace muster {

void SetReservation(Cluster& cluster, Reservation reservation);
void RemoveReservation(Cluster& cluster, const ObjectRef& ref);

// Brings every reservation's hold in step with the clock and with what its owners have drawn, and reports its status.
// Costs O(places) when nothing on their nodes has changed. Runs before any gang is placed.
void KeepReservations(Cluster& cluster);
Time NextReservationWake(const Cluster& cluster);

}  // namespace muster
