#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/policies/plan.h"
#include "model/decision.h"

namespace muster {

// To an autoscaler a held node looks empty, a gang's pod looks movable, and a pod on the direct route looks small.
// This marks such nodes for as long as that is so.
class AutoscalerMarks {
 public:
  explicit AutoscalerMarks(Cluster& cluster) : cluster_(cluster) {}

  // `no_room` are the nodes that are to have kNoRoomLabel. O(nodes + pods).
  Plan Update(const std::set<NodeId>& no_room);
  bool any() const { return !asked_.empty() || !cluster_.node_requests.marked_nodes.empty(); }

 private:
  Cluster& cluster_;
  std::set<std::string>
      marked_in_pool_;  // Another Muster's pool has marks too, so only these are cleared if they leave.
  std::map<std::string, MarkForAutoscaler> asked_;  // By node, until it shows.
};

}  // namespace muster
