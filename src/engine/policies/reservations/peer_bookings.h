#pragma once

#include "engine/gangs/cluster.h"

namespace muster {

// Where several Musters share a cluster, one of them books each reservation and writes its status.

// Whether the reservation is for another Muster to keep: it names that one, or its stored status shows that one's
// nodes.
bool IsKeptByPeer(const Cluster& cluster, const Booking& booking);

// What it takes of its queue by its stored status, for the time that it is for. It is nothing for whole nodes.
Quota QuotaOfPeerBooking(Cluster& cluster, const Booking& booking);

}  // namespace muster
