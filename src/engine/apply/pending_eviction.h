#pragma once

#include <optional>
#include <vector>

#include "model/decision.h"

namespace muster {

// An eviction from the plan that made it until its pod is on its way out.
struct PendingEviction {
  Evict evict;
  std::optional<ObjectRef> beneficiary;  // A waiting pod of the gang that it is for.
  bool for_good = false;                 // As in the plan.
  bool refused = false;
};

// Those of one job, or of one gang that has none. They are announced and carried out together.
using EvictionBatch = std::vector<PendingEviction>;

}  // namespace muster
