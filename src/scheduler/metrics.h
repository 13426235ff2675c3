#pragma once

#include <array>
#include <memory>

#include "model/decision.h"

namespace prometheus {
class Collectable;
class Counter;
template <typename T>
class Family;
class Gauge;
class Histogram;
class Registry;
}  // namespace prometheus

namespace muster {

class ClusterGauges;
class Inspector;

// What /metrics shows. It may be collected from any thread.
class SchedulerMetrics {
 public:
  SchedulerMetrics();

  void CountBind(BindOutcome outcome, double seconds);
  void CountEviction(const Evict& evict, EvictionOutcome outcome);
  void CountDecide(double seconds);
  void CountDroppedReport();
  void SetPendingReports(size_t count);
  void SetLeading(bool leading);
  void SetConfigValid(bool valid);
  void SetLostLoadSources(size_t count);

  // They are withdrawn when this process stops leading. Returns when they go out of date even if nothing happens.
  Time ReadGauges(const Inspector& inspector, const UsageTotals& usage);

  std::shared_ptr<const prometheus::Collectable> collectable() const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::array<prometheus::Counter*, 4> binds_;
  prometheus::Family<prometheus::Counter>& evictions_;
  prometheus::Histogram& bind_seconds_;
  prometheus::Histogram& decide_seconds_;
  prometheus::Counter& dropped_reports_;
  prometheus::Gauge& config_invalid_;
  prometheus::Gauge& pending_reports_;
  prometheus::Gauge& lost_load_sources_;
  prometheus::Gauge& leading_;
  std::shared_ptr<ClusterGauges> gauges_;
};

}  // namespace muster
