#include "scheduler/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <string>

#include "scheduler/cluster_gauges.h"

namespace muster {
namespace {

template <size_t kCount>
std::array<prometheus::Counter*, kCount> CountersByOutcome(prometheus::Registry& registry, const std::string& name,
                                                           const std::string& help,
                                                           const std::array<const char*, kCount>& outcomes) {
  auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  std::array<prometheus::Counter*, kCount> counters{};
  for (size_t i = 0; i < kCount; ++i) counters[i] = &family.Add({{"outcome", outcomes[i]}});
  return counters;
}

prometheus::Histogram& SecondsHistogram(prometheus::Registry& registry, const std::string& name,
                                        const std::string& help) {
  const prometheus::Histogram::BucketBoundaries bounds = {0.0001, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 5, 30};
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add({}, bounds);
}

prometheus::Gauge& PlainGauge(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
}

}  // namespace

SchedulerMetrics::SchedulerMetrics()
    : registry_(std::make_shared<prometheus::Registry>()),
      binds_(CountersByOutcome<4>(*registry_, "muster_binds_total", "Attempts to bind a pod.",
                                  {"bound", "refused", "superseded", "unknown"})),
      evictions_(prometheus::BuildCounter()
                     .Name("muster_evictions_total")
                     .Help("Attempts to evict a pod.")
                     .Register(*registry_)),
      bind_seconds_(SecondsHistogram(*registry_, "muster_bind_duration_seconds", "From a placement to its answer.")),
      decide_seconds_(SecondsHistogram(*registry_, "muster_decide_duration_seconds", "One round of decisions.")),
      dropped_reports_(prometheus::BuildCounter()
                           .Name("muster_reports_dropped_total")
                           .Help("Statuses and events that were given up.")
                           .Register(*registry_)
                           .Add({})),
      config_invalid_(PlainGauge(*registry_, "muster_config_invalid", "1 while the config file cannot be used.")),
      pending_reports_(PlainGauge(*registry_, "muster_reports_pending", "Statuses and events yet to be written.")),
      lost_load_sources_(PlainGauge(*registry_, "muster_lost_load_sources",
                                    "Sources of load that give no fresh reading of any node.")),
      leading_(PlainGauge(*registry_, "muster_leader", "1 while this process schedules.")),
      gauges_(std::make_shared<ClusterGauges>(registry_)) {
  // A rate misses the first step of a series that did not start at 0.
  for (const char* reason : {"Preempted", "Reclaimed", "GangTimeout", "BackfillOverrun"})
    evictions_.Add({{"reason", reason}, {"outcome", "accepted"}});
}

void SchedulerMetrics::CountBind(BindOutcome outcome, double seconds) {
  binds_.at(static_cast<size_t>(outcome))->Increment();
  bind_seconds_.Observe(seconds);
}

void SchedulerMetrics::CountEviction(const Evict& evict, EvictionOutcome outcome) {
  const char* ending = std::array{"accepted", "refused", "unknown"}.at(static_cast<size_t>(outcome));
  evictions_.Add({{"reason", evict.reason}, {"outcome", ending}}).Increment();
}

void SchedulerMetrics::CountDecide(double seconds) { decide_seconds_.Observe(seconds); }
void SchedulerMetrics::CountDroppedReport() { dropped_reports_.Increment(); }
void SchedulerMetrics::SetPendingReports(size_t count) { pending_reports_.Set(static_cast<double>(count)); }
void SchedulerMetrics::SetConfigValid(bool valid) { config_invalid_.Set(valid ? 0 : 1); }
void SchedulerMetrics::SetLostLoadSources(size_t count) { lost_load_sources_.Set(static_cast<double>(count)); }
Time SchedulerMetrics::ReadGauges(const Inspector& inspector, const UsageTotals& usage) {
  return gauges_->Read(inspector, usage);
}

void SchedulerMetrics::SetLeading(bool leading) {
  leading_.Set(leading ? 1 : 0);
  if (leading) return;
  gauges_->Clear();
  SetLostLoadSources(0);
}

std::shared_ptr<const prometheus::Collectable> SchedulerMetrics::collectable() const { return gauges_; }

}  // namespace muster
