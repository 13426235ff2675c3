#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/member.h"
#include "engine/placement/group_request.h"
#include "engine/placement/victims.h"
#include "model/time.h"

namespace muster {

// A place that will come free with no eviction.
struct Forecast {
  Time free_at;  // The last expected end of the work in the way.
  std::vector<const Member*> in_the_way;
};

// Finds where a group could go soonest if running work were left to end: work with an expected end first, then the
// least of the rest. It remembers what it has found out about each node, so a forecast costs little more than a scan.
class Forecaster {
 public:
  explicit Forecaster(Cluster& cluster) : cluster_(cluster) {}

  // On success every pod has its node and grants, but none is charged.
  std::optional<Forecast> Place(const GroupRequest& group, VictimProgress* progress = nullptr);

 private:
  Cluster& cluster_;
  std::map<const Shape*, OfferMemo> memos_;
  Time memos_since_;
};

}  // namespace muster
