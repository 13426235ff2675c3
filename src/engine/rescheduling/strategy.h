#pragma once

#include <memory>

#include "engine/rescheduling/gpu_reports.h"
#include "engine/rescheduling/mover.h"

namespace muster {

// A reason to move pods. It only proposes, to the mover. It is a rule as well, so that it sees every object and can
// keep placement from undoing its work. To add one, write a file in strategies/ and list it in rescheduler.cc.
//
// It is made when it is first turned on. If it is turned off again it gets no more looks, and Check must return null.
class Strategy : public Rule {
 public:
  struct Context {
    Cluster& cluster;
    const GpuReports& gpus;
    Mover& mover;
  };
  explicit Strategy(Context context) : cluster_(context.cluster), gpus_(context.gpus), mover_(context.mover) {}

  // Called once an interval. Returns a time at which it needs a look besides, or kNever.
  virtual Time Look() = 0;

  void Add(const Occupant& /*occupant*/) override {}
  void Remove(const Occupant& /*occupant*/) override {}
  std::unique_ptr<NodeCheck> Check(const Pod& /*pod*/) override { return nullptr; }

 protected:
  const Rescheduling& settings() const { return cluster_.settings.rescheduling; }

  Cluster& cluster_;
  const GpuReports& gpus_;
  Mover& mover_;
};

std::unique_ptr<Strategy> MakeTimeWindowsStrategy(Strategy::Context context);
std::unique_ptr<Strategy> MakeIdleGpusStrategy(Strategy::Context context);
std::unique_ptr<Strategy> MakeDefragmentStrategy(Strategy::Context context);
std::unique_ptr<Strategy> MakeLoadStrategy(Strategy::Context context);

}  // namespace muster
