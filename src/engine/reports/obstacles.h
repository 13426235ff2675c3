#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/cluster.h"

namespace muster {

// Nodes by what they have against a pod, in phrases such as `are tainted`. The empty phrase counts the others.
using NodeCounts = std::map<std::string, int>;

// What keeps pods of one shape off the nodes.
struct Obstacles {
  NodeCounts counts;
  std::vector<bool> lacking;  // By the shape's request: whether some node is short of it.
  bool other_gpus = false;    // Some node has GPUs that it cannot use for their kind, route or health.
};

// With `for_more`, nodes that have room for some count under what stops a further one, unless that is their GPUs.
// Read from the ranking's census. Single nodes are looked at only in a cluster of bounded size, or if none could ever
// take the pod.
Obstacles FindObstacles(Cluster& cluster, const ShapeRef& shape, bool for_more);

}  // namespace muster
