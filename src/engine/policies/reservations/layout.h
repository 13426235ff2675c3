#pragma once

#include "engine/gangs/cluster.h"

namespace muster {

// Makes the reservation's places from its spec. They keep their nodes through an edit that leaves their shape as it is,
// and through a restart. For whole nodes there is one on each that its selector matches.
void LayOutPlaces(Cluster& cluster, Booking& booking);

// Whether the node is of the kind that the place is for, whatever runs on it.
bool SuitsPlace(const Cluster& cluster, const Booking::Place& place, NodeId node);

}  // namespace muster
