#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "health/record.h"
#include "model/time.h"

namespace muster {

// Below this share of the best, or of what peers keep, throughput has fallen.
inline constexpr double kFallenThroughput = 0.7;

// Over the last window.
struct RecentThroughput {
  double median;
  double highest;
};

// Finds pods whose own measure of speed has fallen for a whole window, against their best and against their peers.
// Pure. Keeps a window of reports for each pod.
class ThroughputJudge {
 public:
  explicit ThroughputJudge(Duration window) : window_(window) {}

  // Pods with the same non-empty `job` are peers. Units are the pod's own; more is faster.
  void Report(Time now, const std::string& pod, const std::string& job, double throughput);
  void Forget(const std::string& pod) { pods_.erase(pod); }

  // Nothing for a pod that has stopped reporting.
  std::optional<Finding> Judge(Time now, const std::string& pod) const;
  // Nothing until the pod has reported for a window, and once it has stopped.
  std::optional<RecentThroughput> RecentOf(Time now, const std::string& pod) const;
  // Others of its job report too.
  bool HasPeers(Time now, const std::string& pod) const;

 private:
  struct Series {
    std::string job;
    std::deque<std::pair<Time, double>> reports;
    double usual = 0;  // The best median of any window, so that one spike sets no standard. It falls with its job.
  };
  std::optional<RecentThroughput> RecentOf(const Series& series, Time now) const;
  // The median share of their usual speed that the others of its job keep; nothing if none reports.
  std::optional<double> KeptByPeers(const Series& own, Time now) const;

  Duration window_;
  std::map<std::string, Series> pods_;
};

}  // namespace muster
