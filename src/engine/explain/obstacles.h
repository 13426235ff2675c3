#pragma once

#include <map>
#include <set>
#include <utility>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/gangs/cluster.h"

namespace muster {

// What keeps pods of one shape off the nodes.
struct Obstacles {
  // Nodes, by their obstacle and the resource that it is about, if any. Those with room are under kNone.
  using Counts = std::map<std::pair<Obstacle, ResourceId>, int>;

  Counts counts;
  std::set<std::string> holders;  // The titles of those for whom the nodes under kHeld are held.

  bool Lacks(ResourceId resource) const {
    return counts.contains({Obstacle::kLacksResource, resource}) ||
           counts.contains({Obstacle::kLacksResourceForMore, resource});
  }
  // Some node has GPUs that it cannot use for their kind, route or health.
  bool OfOtherGpus() const;
};

// With `for_more`, nodes that have room for some count under what stops a further one, unless that is their GPUs.
// Costs a scan of the nodes.
Obstacles FindObstacles(Cluster& cluster, const ShapeRef& shape, bool for_more);

}  // namespace muster
