#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/base/ids.h"
#include "model/gpu.h"

namespace muster {

// `candidates` are distinct indexes into the node's GPUs. A set is connected if NVLinks within it lead from each of its
// GPUs to every other. Only the first 16 candidates are weighed, or the first `count` if that is more.

// The `count` best-linked candidates: a connected set if there is one, then the most NVLinks, then the nearest by PCIe
// and NUMA. Among equals, as all single GPUs are, it takes the set that leaves the best remainder, then the earliest.
// The result is in the order of `candidates`. At most 12,870 sets are tried. Requires: count <= candidates.size().
std::vector<int> BestLinkedGpus(const GpuNode& node, std::span<const int> candidates, size_t count);

// What a pod's gang has on a node, and may yet want there.
struct GangGpus {
  std::vector<int> placed;
  size_t to_come = 0;

  bool empty() const { return placed.empty() && to_come == 0; }
};

// Null for a pod whose gang has no say.
using GangGpusOn = std::function<GangGpus(NodeId)>;

// The same for one pod of a gang. It joins the gang's GPUs, and among them leaves room for as many of those to come as
// NVLinks can connect.
std::vector<int> BestLinkedGpus(const GpuNode& node, std::span<const int> candidates, size_t count,
                                const GangGpus& gang);

// Whether NVLinks connect the gang's GPUs and these.
bool JoinsByNvlink(const GpuNode& node, std::span<const int> gpus, const GangGpus& gang);

// The most disjoint connected sets of `count` GPUs that the candidates hold. Requires: count > 0.
int CountNvlinkedSets(const GpuNode& node, std::span<const int> candidates, size_t count);

}  // namespace muster
