#pragma once

// Whether a Booked reservation is kept.

#include <span>
#include <string>
#include <vector>

#include "tests/engine/properties/reference/placement_rules.h"
#include "tests/engine/properties/world/journal.h"

namespace muster::properties {

class UnrulyCluster;

// Whether something that Muster cannot help may break a reservation on these nodes: a node that is out of order,
// another scheduler's pod, a disruption budget, or an administrator who takes the nodes whole.
bool IsBeyondMuster(const ClusterState& state, const Reservation& reservation, const std::vector<std::string>& nodes,
                    std::span<const Place> places, Time now);

// What among these places keeps the reservation's owners from the GPUs that it has on these nodes, or nothing.
std::string WhyOccupied(const ClusterState& state, const Reservation& reservation,
                        const std::vector<std::string>& nodes, std::span<const Place> places);

// Lets the cluster run calmly until the next Booked reservation is due, which must then have its places to the second.
void CheckNextStart(UnrulyCluster& cluster, Journal& journal);

}  // namespace muster::properties
