#pragma once

#include <span>
#include <string>

#include "tests/engine/properties/reference/placement_rules.h"

namespace muster::properties {

// Which queue, of the pod's own and those above it, these places take past its limit of GPUs; or nothing.
std::string WhyOverLimit(const ClusterState& state, const Pod& pod, std::span<const Place> places);

}  // namespace muster::properties
