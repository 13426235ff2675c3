#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/cluster.h"

namespace muster {

// The first few waiting gangs that may take what is held for pods of this priority.
std::vector<Gang*> ClaimantsAbove(Cluster& cluster, int32_t priority);

struct Displacement {
  std::vector<Hold*> ended;
  Hold hold;  // For the gang, in their stead.
};

// Those of `holds` without which the gang could start, and no more. Nothing if it needs none, or they are not enough.
// Changes nothing.
std::optional<Displacement> Displace(Cluster& cluster, Gang& gang, std::vector<Hold*> holds);

}  // namespace muster
