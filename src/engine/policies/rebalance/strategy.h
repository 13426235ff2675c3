#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/base/node_check.h"
#include "engine/constraints/constraint.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/policies/shared/gpu_reports.h"
#include "engine/policies/shared/move.h"
#include "model/load.h"
#include "model/pod.h"
#include "model/rescheduling.h"
#include "model/time.h"

namespace muster {

// A reason to move pods. It only proposes, to the mover. It is a constraint as well, so that it can keep placement from
// undoing its work. To add one, write a file in this folder and list it in rescheduler.cc.
//
// It is made when it is first turned on. If it is turned off again it gets no more looks, and Check must return null.
class Strategy : public Constraint {
 public:
  struct Context {
    Cluster& cluster;
    const GpuReports& gpus;
    Mover& mover;
    // The first gang of each equivalence class that has been tried and did not fit.
    std::function<std::vector<Gang*>()> unplaced_gangs;
  };
  explicit Strategy(const Context& context)
      : cluster_(context.cluster),
        gpus_(context.gpus),
        mover_(context.mover),
        unplaced_gangs_(context.unplaced_gangs) {}

  // Called once an interval. Returns a time at which it needs a look besides, or kNever.
  virtual Time Look() = 0;

  // Offered every reading of load.
  virtual void Read(const LoadReading& /*reading*/, bool /*present*/) {}
  std::unique_ptr<NodeCheck> Check(const Pod& /*pod*/) override { return nullptr; }

 protected:
  const Rescheduling& settings() const { return cluster_.settings.rescheduling; }

  Cluster& cluster_;
  const GpuReports& gpus_;
  Mover& mover_;
  const std::function<std::vector<Gang*>()> unplaced_gangs_;
};

std::unique_ptr<Strategy> MakeTimeWindowsStrategy(const Strategy::Context& context);
std::unique_ptr<Strategy> MakeIdleGpusStrategy(const Strategy::Context& context);
std::unique_ptr<Strategy> MakeDefragmentStrategy(const Strategy::Context& context);
std::unique_ptr<Strategy> MakeLoadStrategy(const Strategy::Context& context);

}  // namespace muster
