#pragma once

#include <span>
#include <vector>

#include "model/gpu.h"

namespace muster {

// `candidates` are distinct indexes into the node's GPUs. A set is connected if NVLinks within it lead from each of its
// GPUs to every other. Only the first 16 candidates are weighed, or the first `count` if that is more.

// The `count` best-linked candidates: a connected set if there is one, then the most NVLinks, then the nearest by PCIe
// and NUMA. Among equals, as all single GPUs are, it takes the set that leaves the best remainder, then the earliest.
// The result is in the order of `candidates`. At most 12,870 sets are tried. Requires: count <= candidates.size().
std::vector<int> BestLinkedGpus(const GpuNode& node, std::span<const int> candidates, size_t count);

// The most disjoint connected sets of `count` GPUs that the candidates hold. Requires: count > 0.
int CountNvlinkedSets(const GpuNode& node, std::span<const int> candidates, size_t count);

}  // namespace muster
