#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "health/record.h"
#include "model/time.h"

namespace muster {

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

 private:
  struct Series {
    std::string job;
    std::deque<std::pair<Time, double>> reports;
    double usual = 0;  // The best median of any window, so that one spike sets no standard. It falls with its job.
  };
  struct Recent {
    double median;
    double highest;
  };
  std::optional<Recent> RecentOf(const Series& series, Time now) const;
  // The median share of their usual speed that the others of its job keep; nothing if none reports.
  std::optional<double> KeptByPeers(const Series& own, Time now) const;

  Duration window_;
  std::map<std::string, Series> pods_;
};

}  // namespace muster
