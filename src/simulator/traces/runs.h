#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/plugins.h"
#include "model/settings.h"
#include "simulator/outcome.h"
#include "simulator/traces/occupancy.h"
#include "simulator/traces/trace.h"

namespace muster {

// Muster's own behaviour, or a baseline that differs from it in packing or in waiting.
struct TracePolicy {
  std::string name;
  Plugins plugins;
  bool foretold = false;  // Its scorer is told the whole workload at the start.
  bool queues_and_holds = true;
};
const std::vector<TracePolicy>& TracePolicies();

// Told now and then what part of a run is done.
using RunProgress = std::function<void(double)>;

// Why each job could not run, by its index in the trace.
using JobReasons = std::map<size_t, std::string>;

// Percentages are of the cluster's GPUs.
struct FillResult {
  struct AtLoad {
    double allocated = 0;
    double idle = 0;
  };
  Outcome outcome;
  JobReasons unplaced;
  std::vector<std::optional<AtLoad>> by_load;  // By the percentage offered so far; unset where no pod arrived.
  // At a load of 100%, or just after the job that took the load past it. Unset if the load stays below.
  std::optional<double> allocated_at_full_load;
  double allocated = 0;
  double idle = 0;  // Free, but no more than the unplaced jobs asked for.
  double free_on_used_nodes = 0;
  double free_on_used_gpus = 0;
};

// Offers the jobs in order, one at a time. Nothing ends, moves or is retried.
FillResult Fill(const Trace& trace, const TracePolicy& policy, Settings settings, const RunProgress& progress);

// The protocol of Weng et al.: shuffles the jobs and the order in which nodes break ties.
void ShuffleTrace(Trace& trace, uint64_t seed);
// Draws further jobs from the trace's own, or drops its last ones, until they ask for this percentage of the GPUs.
void SetOfferedLoad(Trace& trace, double percent, uint64_t seed);

// When a job will start, if work ends as soon as expected, as is most likely, and as late. Unset where none follows.
struct StartEstimate {
  std::optional<Duration> soonest;
  std::optional<Duration> likely;
  std::optional<Duration> latest;
};

struct ReplayResult {
  struct Job {
    std::optional<Duration> started;  // For the first time.
    std::optional<Duration> ended;
    Duration waited{};  // Also after being stopped.
    int leaves = 0;     // The switches that it last ran under, if it had several nodes.
    int spines = 0;
    std::optional<StartEstimate> estimate;  // Made when it arrived, for some of the jobs that had to wait.
  };
  Outcome outcome;
  std::vector<Job> jobs;
  JobReasons unfinished;
  // Means over the time from the first arrival to the last end.
  double allocated = 0;
  double free_on_used_nodes = 0;
  Duration span{};
  Duration last_event{};  // When a job last came, ended or was stopped.
  std::vector<Occupancy> occupancy;
  double idle_gpu_hours = 0;  // As Occupancy::idle.
  int evictions = 0;
  int failures = 0;  // Jobs stopped by a node's fault.
  double lost_gpu_hours = 0;
  double kept_gpu_hours = 0;     // Idle, for the pods that were to replace those of a failed job.
  double stalled_gpu_hours = 0;  // What failed jobs would have had, until they ran again.
};

struct ReplayOptions {
  Duration checkpoint_interval{};
  Duration restart_delay{};  // From a fault until the job's owner has made its pods again.
  int estimate_every = 0;    // Of the jobs that have to wait. 0 estimates no start.
};

// Jobs arrive and end by their times, until all that can run have. One that is stopped loses its work since the last
// multiple of `checkpoint_interval`, or all of it if that is 0, and is submitted again. Throws std::runtime_error
// if the scheduler stays busy without getting anywhere.
ReplayResult Replay(const Trace& trace, const TracePolicy& policy, Settings settings, const ReplayOptions& options,
                    const RunProgress& progress);

}  // namespace muster
