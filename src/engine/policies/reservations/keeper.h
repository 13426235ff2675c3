#pragma once

#include "engine/policies/reservations/reservations.h"

namespace muster {

// Works one reservation out afresh: its window, its nodes, its hold, whom to stop for it, and its status.
void KeepReservation(Cluster& cluster, Forecaster& forecaster, const ReservationHooks& hooks, Booking& booking);

// Ends all that follows from the booking, but leaves its places their nodes.
void PauseBooking(Cluster& cluster, Booking& booking, const PlanSink& apply);
// And takes those too.
void CancelBooking(Cluster& cluster, Booking& booking, const PlanSink& apply);

}  // namespace muster
