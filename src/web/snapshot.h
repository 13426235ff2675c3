#pragma once

#include <string>
#include <vector>

#include "engine/explain/views.h"
#include "model/decision.h"

namespace muster {

struct PastEviction {
  Time at;
  Evict evict;
  std::string job;
};

// The answer of /api/v1/snapshot.
struct Snapshot {
  Time at;
  ClusterTotals totals;
  std::vector<NodeView> nodes;
  std::vector<QueueView> queues;
  std::vector<GangView> waiting;
  std::vector<PastEviction> evictions;  // Latest first.
};

}  // namespace muster
