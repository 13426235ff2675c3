#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/daily_window.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

struct GpuHealthSettings {
  bool evict = true;
  // Of all GPUs, how many agents may quarantine; never fewer than the largest node has.
  int max_quarantined_percent = 10;
};

// Where a Prometheus server is, and what to ask it.
struct PrometheusSource {
  std::string url;
  std::string token_file;
  std::string ca_pem;
  Duration window = std::chrono::minutes(5);
  std::map<std::string, std::string> queries;  // By `nodeCpu`, `podGpu` and so on.
};

// Each strategy is off while it is unset.
struct Rescheduling {
  Duration interval = std::chrono::seconds(30);  // Between a strategy's looks at the cluster.
  int max_evictions_per_minute = 10;
  Duration cool_down = std::chrono::minutes(10);     // A pod that was bound more recently is not moved.
  Duration hold_timeout = std::chrono::minutes(10);  // How long a place is kept for a pod's replacement.

  bool volcano_preemptable_moves = false;  // `volcano.sh/preemptable` counts as `muster.dev/movable`.

  // Which work a strategy may take, and in what order.
  struct Victims {
    enum class Order : uint8_t { kOwn, kYoungest, kLargest, kMostReplicas };

    std::vector<std::string> queues;  // With those below them. Empty for all.
    LabelSelector pods;
    Order order = Order::kOwn;
  };

  struct Load {
    bool dry_run = false;
    Victims victims;
    // Percentages of allocatable, for the same resources. Work leaves nodes above any target for nodes below every
    // threshold.
    Resources target = {{kCpu, 80}, {kMemory, 80}};
    Resources threshold = {{kCpu, 40}, {kMemory, 40}};
    Duration max_age = std::chrono::minutes(3);  // Of a reading.
    bool metrics_api = true;                     // CPU and memory come from `metrics.k8s.io`.
    std::optional<PrometheusSource> prometheus;
  };
  std::optional<Load> load;

  struct Defragment {
    bool dry_run = false;
    Victims victims;
    Duration after = std::chrono::minutes(1);  // How long a gang waits before pods are moved for it.
    int max_pods = 8;                          // For one gang.
  };
  std::optional<Defragment> defragment;

  struct TimeWindows {
    bool dry_run = false;
    Victims victims;
    std::map<std::string, DailyWindow, std::less<>> zones;
  };
  std::optional<TimeWindows> time_windows;

  struct IdleGpus {
    bool dry_run = false;
    Victims victims;
    Duration after = std::chrono::hours(1);
    bool evict = false;
  };
  std::optional<IdleGpus> idle_gpus;
};

}  // namespace muster
