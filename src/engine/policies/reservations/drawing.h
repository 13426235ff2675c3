#pragma once

#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/booking.h"
#include "engine/gangs/cluster.h"
#include "engine/ledger/holds.h"
#include "engine/quota/queue_tree.h"
#include "model/object_ref.h"
#include "model/pod.h"
#include "model/queue.h"

namespace muster {

// What a reservation's owners have drawn of it, and what is left.
struct Drawing {
  std::vector<Booking::User> users;
  Hold hold;                 // Of what is left on each node. It has no places if the reservation has no nodes.
  ReservationStatus status;  // Without its phase and message.
};

// Owners on a reserved node draw on it, oldest first, for as long as it has any of what they chiefly need.
Drawing DrawDown(Cluster& cluster, Booking& booking);

// On the direct route, gives a place of the reservation the devices that are least in the way of other work.
void ChooseBookedGpus(const Cluster& cluster, const Booking& booking, Allocation& place);
bool IsUser(const std::vector<Booking::User>& users, const ObjectRef& pod);
// A pod that stands for one place of the reservation.
Pod LikenessOf(const Booking& booking, const Shape& shape);

}  // namespace muster
