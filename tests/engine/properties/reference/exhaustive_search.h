#pragma once

#include <optional>
#include <vector>

#include "tests/engine/properties/reference/placement_rules.h"

namespace muster::properties {

// Part of a gang, to be placed.
struct GangQuestion {
  std::vector<const Pod*> candidates;  // Any of these, but at least one.
  std::vector<Place> bound;            // Its members that have a place and stay.
  std::vector<const Pod*> succeeded;   // These count towards its minimum too.
};

// Places for enough candidates to give the gang its minimum, if there are any. `occupants` is all that takes room,
// with the gang's own members. Tries every choice of members, nodes and GPUs, so it is only for small clusters.
// It knows nothing of queues and holds, and takes an unbound volume claim to find a volume anywhere.
std::optional<std::vector<Place>> FindPlaces(const ClusterState& state, std::vector<Place> occupants,
                                             GangQuestion question);

}  // namespace muster::properties
