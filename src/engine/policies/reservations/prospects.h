#pragma once

#include <set>
#include <string>

#include "engine/gangs/cluster.h"

namespace muster {

// Whether a reservation can be kept on a node: what is there, and what of that will have gone when it starts.

// Its own work, which draws on it once it has started.
bool IsOwnWork(const Booking& booking, const Member& member);

// Whether the pod can be made to go in time for the reservation, by what it says of itself.
bool CanBeCleared(const Cluster& cluster, const Booking& booking, const Member& member);

// The same, or because it came when the reservation was already sure of its nodes, and so only borrowed them.
bool MustGiveWay(const Cluster& cluster, const Booking& booking, const Member& member);

// The titles of what keeps the reservation from all its places on the node; empty if nothing does.
std::set<std::string> InTheWayOn(const Cluster& cluster, const Booking& booking, NodeId node);

// For a reservation of whole nodes that has owners: one that comes before it on any of them, for the same time.
const Booking* RivalForWholeNodes(const Cluster& cluster, const Booking& booking);
// Whether a lent reservation would still have its places if a pod that cannot be evicted came to the node.
bool HasRoomBeside(const Cluster& cluster, const Booking& booking, NodeId node, const Shape& newcomer);

// Takes one pod of the shape from `left`, which may go below 0. False if it did not fit.
bool TakeRoom(const NodeState& node, Capacity& left, const Shape& shape);

}  // namespace muster
