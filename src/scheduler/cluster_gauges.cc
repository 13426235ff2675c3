#include "scheduler/cluster_gauges.h"

#include <chrono>
#include <limits>
#include <map>
#include <optional>
#include <string>

namespace muster {
namespace {

class GaugeList {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  void Add(const std::string& name, const char* help, std::optional<double> value, Labels labels = {}) {
    if (value) Sample(name, help, prometheus::MetricType::Gauge, std::move(labels)).gauge.value = *value;
  }

  prometheus::ClientMetric& Sample(const std::string& name, const char* help, prometheus::MetricType type,
                                   Labels labels) {
    prometheus::MetricFamily& family = families_[name];
    if (family.name.empty()) family = {name, help, type, {}};
    prometheus::ClientMetric& sample = family.metric.emplace_back();
    sample.label = std::move(labels);
    return sample;
  }

  std::vector<prometheus::MetricFamily> Take() && {
    std::vector<prometheus::MetricFamily> families;
    families.reserve(families_.size());
    for (auto& [name, family] : families_) families.push_back(std::move(family));
    return families;
  }

 private:
  std::map<std::string, prometheus::MetricFamily> families_;
};

void AddTotalGauges(const ClusterTotals& totals, GaugeList& gauges) {
  gauges.Add("muster_waiting_gangs", "Gangs with something left to place.", totals.waiting_gangs);
  gauges.Add("muster_waiting_pods", "Pods that have no node.", totals.waiting_pods);
  gauges.Add("muster_partial_gangs", "Waiting gangs with some of their minimum bound.", totals.partial_gangs);
  if (totals.oldest_waiting) {
    gauges.Add("muster_oldest_waiting_timestamp_seconds", "Since when the longest-waiting gang has been in line.",
               std::chrono::duration<double>(totals.oldest_waiting->time_since_epoch()).count());
  }
  for (const auto& [kind, count] : totals.holds) gauges.Add("muster_holds", "Holds in force.", count, {{"kind", kind}});
  gauges.Add("muster_held_gpus", "GPUs that holds keep.", totals.gpus_held);
  for (const auto& [health, count] :
       {std::pair("suspect", totals.suspect_gpus), std::pair("quarantined", totals.quarantined_gpus)}) {
    gauges.Add("muster_unhealthy_gpus", "GPUs that their agent finds fault with.", count, {{"health", health}});
  }
  gauges.Add("muster_silent_agents", "Nodes whose agent is silent or cannot read its GPUs.", totals.silent_agents);
  gauges.Add("muster_pending_reservations", "Reservations that could not be booked.", totals.pending_reservations);
  gauges.Add("muster_missed_webhook_pods", "Pods that cannot start because they missed the admission webhook.",
             totals.pods_that_missed_webhook);
}

void AddQueueGauges(const QueueView& queue, GaugeList& gauges) {
  const GaugeList::Labels name = {{"queue", queue.name}};
  gauges.Add("muster_queue_running_gangs", "Gangs with bound pods, in and below a queue.", queue.running_gangs, name);
  gauges.Add("muster_queue_waiting_gangs", "Gangs with waiting pods, in and below a queue.", queue.waiting_gangs, name);
  gauges.Add("muster_queue_invalid", "1 while a queue's spec is not in force.", queue.problem.empty() ? 0 : 1, name);
  for (const auto& [resource, amounts] : queue.resources) {
    const GaugeList::Labels labels = {{"queue", queue.name}, {"resource", resource}};
    gauges.Add("muster_queue_used", "Cores, bytes or devices in use, in and below a queue.", amounts.used, labels);
    gauges.Add("muster_queue_waiting", "Cores, bytes or devices that waiting pods ask for.", amounts.waiting, labels);
    gauges.Add("muster_queue_guarantee", "A queue's guarantee, in cores, bytes or devices.", amounts.guarantee, labels);
    gauges.Add("muster_queue_limit", "A queue's limit, in cores, bytes or devices.", amounts.limit, labels);
  }
}

void AddUsageMetrics(const UsageTotals& usage, GaugeList& gauges) {
  using prometheus::MetricType;
  for (const auto& [model, gpus] : usage.gpus)
    gauges.Add("muster_capacity_gpus", "GPUs on the nodes of this scheduler's pool.", gpus, {{"model", model}});
  for (const auto& [key, seconds] : usage.gpu_seconds) {
    gauges
        .Sample("muster_gpu_seconds_total", "GPU time that pods have held.", MetricType::Counter,
                {{"queue", key.first}, {"model", key.second}})
        .counter.value = seconds;
  }
  for (const auto& [queue, waits] : usage.waits) {
    auto& histogram = gauges
                          .Sample("muster_job_wait_seconds", "From when a job's first pod was created to its start.",
                                  MetricType::Histogram, {{"queue", queue}})
                          .histogram;
    histogram.sample_sum = waits.seconds;
    for (size_t i = 0; i < waits.counts.size(); ++i) {
      histogram.sample_count += waits.counts[i];
      const double bound =
          i < UsageTotals::kWaitBounds.size() ? UsageTotals::kWaitBounds[i] : std::numeric_limits<double>::infinity();
      histogram.bucket.push_back({histogram.sample_count, bound});
    }
  }
}

}  // namespace

Time ClusterGauges::Read(const Inspector& inspector, const UsageTotals& usage) {
  GaugeList gauges;
  const ClusterTotals totals = inspector.Totals();
  AddTotalGauges(totals, gauges);
  AddUsageMetrics(usage, gauges);
  for (const QueueView& queue : inspector.Queues()) AddQueueGauges(queue, gauges);
  const std::scoped_lock lock(mutex_);
  families_ = std::move(gauges).Take();
  return totals.next_silence;
}

void ClusterGauges::Clear() {
  const std::scoped_lock lock(mutex_);
  families_.clear();
}

std::vector<prometheus::MetricFamily> ClusterGauges::Collect() const {
  std::vector<prometheus::MetricFamily> all = rest_->Collect();
  const std::scoped_lock lock(mutex_);
  all.insert(all.end(), families_.begin(), families_.end());
  return all;
}

}  // namespace muster
