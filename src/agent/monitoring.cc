#include "agent/monitoring.h"

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <algorithm>
#include <mutex>

#include "objects/writes/gpu_node.h"
#include "server/probes.h"

namespace muster {
namespace {

using GaugeLabels = std::vector<prometheus::ClientMetric::Label>;

// Built anew for each scrape, so that a reading that is gone has no series.
class Gauges {
 public:
  void Add(const std::string& name, const std::string& help, GaugeLabels labels, std::optional<double> value) {
    if (!value) return;
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      family = families_.insert(family, {.name = name, .help = help, .type = prometheus::MetricType::Gauge});
    }
    family->metric.push_back({.label = std::move(labels), .gauge = {*value}});
  }
  std::vector<prometheus::MetricFamily> Take() { return std::move(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void AddVerdictGauges(const GpuStatus& status, Gauges& gauges) {
  const Gpu& gpu = status.gpu;
  for (GpuHealth health : {GpuHealth::kHealthy, GpuHealth::kSuspect, GpuHealth::kQuarantined}) {
    gauges.Add("muster_gpu_health", "1 for the GPU's present health.",
               {{"uuid", gpu.uuid}, {"model", gpu.model}, {"health", std::string(GpuHealthName(health))}},
               gpu.health == health);
  }
  if (gpu.health != GpuHealth::kHealthy) {
    gauges.Add("muster_gpu_problem", "1 for the cause of a health other than Healthy.",
               {{"uuid", gpu.uuid}, {"cause", status.record.finding.cause}}, 1);
  }
  gauges.Add("muster_gpu_quarantines", "Quarantines in a row.", {{"uuid", gpu.uuid}}, status.record.quarantines);
}

void AddSensorGauges(const GpuSample& sample, Gauges& gauges) {
  const GaugeLabels labels = {{"uuid", sample.uuid}};
  gauges.Add("muster_gpu_temperature_celsius", "The GPU's temperature.", labels, sample.temperature);
  gauges.Add("muster_gpu_headroom_celsius", "Degrees left before heat slows the GPU.", labels, sample.headroom);
  gauges.Add("muster_gpu_utilization_percent", "Time in which the GPU was working.", labels, sample.utilization);
  gauges.Add("muster_gpu_power_watts", "The power that the GPU draws.", labels, sample.power);
  gauges.Add("muster_gpu_clock_megahertz", "The clock of the GPU's multiprocessors.", labels, sample.clock);
  if (sample.clock_events) {
    gauges.Add("muster_gpu_throttled", "1 under thermal or hardware slowdown.", labels, sample.throttled());
  }
}

}  // namespace

class AgentMonitoring::Board : public prometheus::Collectable {
 public:
  struct Snapshot {
    std::vector<GpuStatus> gpus;
    Reading reading;
    std::string problem = "starting";
    bool needs_restart = false;
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  };

  void Set(Snapshot snapshot) {
    std::scoped_lock lock(mutex_);
    snapshot_ = std::move(snapshot);
  }
  Snapshot Get() const {
    std::scoped_lock lock(mutex_);
    return snapshot_;
  }

  std::vector<prometheus::MetricFamily> Collect() const override {
    const Snapshot snapshot = Get();
    Gauges gauges;
    gauges.Add("muster_agent_ready", "1 if the last sample was read and published.", {}, snapshot.problem.empty());
    for (const GpuStatus& status : snapshot.gpus) AddVerdictGauges(status, gauges);
    for (const GpuReading& gpu : snapshot.reading.gpus) {
      if (!gpu.stale) AddSensorGauges(gpu.sample, gauges);
    }
    return gauges.Take();
  }

 private:
  mutable std::mutex mutex_;
  Snapshot snapshot_;
};

AgentMonitoring::AgentMonitoring(const ListenAddress& address, Duration stuck_after)
    : board_(std::make_shared<Board>()), server_({.listen = address}) {
  auto healthy = [this, stuck_after] {
    const Board::Snapshot snapshot = board_->Get();
    if (snapshot.needs_restart) return snapshot.problem;
    return std::string(std::chrono::steady_clock::now() - snapshot.time > stuck_after ? "sampling is stuck" : "");
  };
  ServeProbes(server_, healthy, [this] { return board_->Get().problem; });
  ServeMetrics(server_, board_);
  server_.Start();
}

void AgentMonitoring::Show(const std::vector<GpuStatus>& gpus, const Reading& reading, const std::string& problem,
                           bool needs_restart) {
  board_->Set({.gpus = gpus, .reading = reading, .problem = problem, .needs_restart = needs_restart});
}

}  // namespace muster
