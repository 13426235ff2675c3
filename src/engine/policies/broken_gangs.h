#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "engine/policies/plan.h"

namespace muster {

// Requeues a gang that has stayed broken past its timeout, once what is left of it keeps other work from starting.
class BrokenGangs {
 public:
  BrokenGangs(Cluster& cluster, const PlanSink& apply) : cluster_(cluster), apply_(apply) {}

  // `unplaced_gangs` is asked only if there is such a gang.
  void Look(const std::function<std::vector<Gang*>()>& unplaced_gangs);
  Time NextWake() const { return has_news() ? std::max(rest_until_, cluster_.now) : kNever; }

 private:
  bool has_news() const { return !cluster_.long_broken.empty() && seen_changes_ != cluster_.events.changes(); }
  bool RequeueFor(Gang& waiting);

  Cluster& cluster_;
  const PlanSink& apply_;
  uint64_t seen_changes_ = 0;
  size_t resume_at_ = 0;  // Among the waiting gangs.
  Time rest_until_;
};

}  // namespace muster
