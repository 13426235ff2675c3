#pragma once

#include <functional>
#include <string>

#include "engine/base/reason.h"
#include "engine/gangs/cluster.h"
#include "engine/ledger/holds.h"
#include "engine/placement/group_request.h"
#include "engine/policies/plan.h"
#include "engine/policies/shared/forecast.h"
#include "model/object_ref.h"
#include "model/queue.h"
#include "model/time.h"

namespace muster {

// What keeping a reservation needs from the rest of the engine.
struct ReservationHooks {
  PlanSink apply;

  // The message for a reservation that waits for this reason. `group` is what it could not place.
  std::function<std::string(const Reason&, const GroupRequest& group)> describe;
};

void SetReservation(Cluster& cluster, Reservation reservation, const PlanSink& apply);
void RemoveReservation(Cluster& cluster, const ObjectRef& ref, const PlanSink& apply);

// Brings every reservation's hold in step with the clock and with what its owners have drawn, and reports its status.
// Only those that a change or the clock concerns cost anything. Runs before any gang is placed.
void KeepReservations(Cluster& cluster, Forecaster& forecaster, const ReservationHooks& hooks);

}  // namespace muster
