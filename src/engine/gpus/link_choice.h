#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/gpu.h"

namespace muster {

// The `count` best-connected of `candidates`, which are indexes into the node's GPUs: the most NVLinks among them,
// then the nearest by PCIe and NUMA. Among equals it takes the set that leaves the best remainder, then the earliest.
// The result is in the order of `candidates`, of which only the first 16 are weighed, so at most 12,870 sets are tried.
// Requires: count <= candidates.size().
std::vector<int> BestLinkedGpus(const GpuNode& node, std::span<const int> candidates, size_t count);

}  // namespace muster
