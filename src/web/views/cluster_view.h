#pragma once

#include <boost/json/object.hpp>
#include <vector>

#include "engine/explain/dashboard_views.h"
#include "web/dashboard.h"
#include "web/query.h"
#include "web/snapshot.h"

namespace muster {

// Like the other views, it is made in two steps: the constructor copies what it needs on the engine's thread, and
// Arrange does the rest on the server's.
class ClusterView {
 public:
  explicit ClusterView(const Sight& sight);
  void Arrange();

  // The totals, the map and recent evictions, by `filter`.
  boost::json::object Overview(const Query& query) const;
  // Each GPU of the node with this `name`.
  boost::json::object Node(const Query& query) const;

 private:
  ClusterTotals totals_;
  std::vector<MapNode> nodes_;  // By rack and name.
  std::vector<PastEviction> evictions_;
};

}  // namespace muster
