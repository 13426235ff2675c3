#pragma once

#include <array>
#include <memory>

#include "model/decision.h"

namespace prometheus {
class Collectable;
class Counter;
class Gauge;
class Histogram;
class Registry;
}  // namespace prometheus

namespace muster {

// What /metrics shows. It may be collected from any thread.
class SchedulerMetrics {
 public:
  SchedulerMetrics();

  void CountBind(BindOutcome outcome, double seconds);
  void CountEviction(EvictionOutcome outcome);
  void CountDecide(double seconds);
  void CountDroppedReport();
  void SetPendingReports(size_t count);
  void SetLeading(bool leading);
  void SetConfigValid(bool valid);

  std::shared_ptr<const prometheus::Collectable> collectable() const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::array<prometheus::Counter*, 4> binds_;
  std::array<prometheus::Counter*, 3> evictions_;
  prometheus::Histogram& bind_seconds_;
  prometheus::Histogram& decide_seconds_;
  prometheus::Counter& dropped_reports_;
  prometheus::Gauge& config_invalid_;
  prometheus::Gauge& pending_reports_;
  prometheus::Gauge& leading_;
};

}  // namespace muster
