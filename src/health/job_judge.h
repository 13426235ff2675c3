#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "health/pace.h"
#include "health/record.h"
#include "health/throughput.h"

namespace muster {

struct WorkerReport {
  std::string pod;
  std::string job;   // Shared by pods that may wait for each other, on any node. Empty for a pod on its own.
  std::string role;  // Pods of one job and role do the same work.
  double throughput = 0;
  std::map<std::string, GpuLoad> gpus;  // By UUID, over the last window.
};

// Decides which of one node's GPUs are to blame when a job's throughput falls. In a synchronous job every pod reports
// the same fall, so each node shows its pace to the others and judges only itself. Pure.
class JobJudge {
 public:
  explicit JobJudge(Duration window) : window_(window), throughput_(window) {}

  void Report(Time now, const WorkerReport& report);
  void Forget(const std::string& pod);

  // Brings the paces up to date. Returns the jobs to Compare now: only those that have fallen, at most once a window,
  // and ever more seldom while nothing changes.
  std::vector<std::string> Review(Time now);
  // What this node shows to the job's others. A fall in throughput shows at once. Otherwise a figure changes at most
  // once a window, and never for a steady job.
  std::optional<Pace> PaceOf(const std::string& job) const;
  // `others` has an entry for each of a sample of the job's other nodes, and is empty only if there are none.
  void Compare(Time now, const std::string& job, std::vector<std::optional<Pace>> others);

  // The evidence against the pod's GPUs, by UUID.
  std::map<std::string, Finding> Judge(Time now, const std::string& pod) const;
  // It reports, and its throughput has not fallen.
  bool KeepsUp(Time now, const std::string& pod) const;

 private:
  struct Worker {
    std::string job;
    double best = 0;                               // The best median of any window.
    Time since{};                                  // Of its first report.
    std::map<std::string, GpuLoad> usual, recent;  // In that best window, and in the last.
    std::optional<Time> dipped;                    // When a whole window had been slow.
    std::map<std::string, Pace> compared;          // Its GPUs at the last comparison of this fall.
    std::map<std::string, Finding> findings;
  };
  struct Job {
    std::optional<Pace> shown;
    Time next_change{};
    Time next_comparison{};
    Duration pause{};         // Before the comparison after that. 0 unless it has fallen.
    bool had_others = false;  // The last pod of a job that slowed is not to blame for being left alone.
  };

  bool HasFallen(Time now, const std::string& pod) const;
  std::map<std::string, Pace> GpuPacesOf(Time now, const std::string& pod) const;
  std::optional<Pace> PodPaceOf(Time now, const std::string& pod) const;
  void Show(Time now, Job& job, const std::vector<Pace>& pods) const;
  void CompareWorker(Time now, const std::string& pod, std::vector<std::optional<Pace>> others);

  Duration window_;
  ThroughputJudge throughput_;
  std::map<std::string, Worker> workers_;
  std::map<std::string, Job> jobs_;
};

}  // namespace muster
