#pragma once

#include <span>
#include <string>

#include "tests/engine/properties/reference/placement_rules.h"

namespace muster::properties {

// Which queue, of the pod's own and those above it, these places take past its limit of GPUs, in all or for the pod's
// user; or nothing.
std::string WhyOverLimit(const ClusterState& state, const Pod& pod, std::span<const Place> places);
// The same for the limits on the classes of GPU that the place has.
std::string WhyOverClassLimit(const ClusterState& state, const Place& place, std::span<const Place> places);
// Why the pod, which is among these places, cannot be preempted and yet is on GPUs that other queues are owed.
std::string WhyOnOthersGuarantees(const ClusterState& state, const Pod& pod, std::span<const Place> places);

}  // namespace muster::properties
