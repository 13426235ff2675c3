#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "engine/apply/applier.h"
#include "engine/base/plugins.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/policies/plan.h"
#include "engine/policies/preempt/preempt.h"
#include "engine/policies/shared/forecast.h"
#include "engine/queue/queueing_hint.h"
#include "engine/queue/scheduling_queue.h"

namespace muster {

// A gang's turn: the policies in the order in which they are asked, until one has a plan.
class Turns {
 public:
  // Something was done, and some gang has been touched.
  struct Acted {};
  // The work ran out. The gang's next turn goes on from there.
  struct Paused {};
  // The Ordering has everyone wait for this gang.
  struct HoldsUpOthers {};
  using Outcome = std::variant<Acted, Paused, HoldsUpOthers, QueueingHint>;

  Turns(Cluster& cluster, const SchedulingQueue& queue, Forecaster& forecaster, Applier& applier,
        std::shared_ptr<const Ordering> ordering)
      : cluster_(cluster), queue_(queue), forecaster_(forecaster), applier_(applier), ordering_(std::move(ordering)) {}

  // Admits or places the class's first gang, or failing that backfills, preempts or holds for it, in about `work`
  // steps.
  Outcome Take(EquivalenceClass& equivalents, int64_t work);
  // For a new leader: gives a gang that was already preempting or starving its hold back.
  void Resume(Gang& gang);
  // After each Sync: keeps or ends its hold, and stops it if it is stranded out of line or out of time.
  void Review(Gang& gang);

 private:
  class Turn;

  bool Apply(std::optional<Plan> plan) { return plan && applier_.Apply(std::move(*plan)); }
  void Evict(Gang& gang, std::optional<Plan> plan);

  Cluster& cluster_;
  const SchedulingQueue& queue_;
  Forecaster& forecaster_;
  Applier& applier_;
  const std::shared_ptr<const Ordering> ordering_;
  const PlanSink apply_ = [this](Plan plan) { return applier_.Apply(std::move(plan)); };
  Preemption preemption_{cluster_};
};

}  // namespace muster
