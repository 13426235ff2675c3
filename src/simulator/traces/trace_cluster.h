#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "simulator/outcome.h"
#include "simulator/traces/runs.h"
#include "simulator/traces/stall_watch.h"
#include "simulator/traces/trace.h"

namespace muster {

// The engine with a trace's nodes, and an API server that grants every write at once. Jobs are indexes into the trace.
class TraceCluster {
 public:
  struct Place {
    size_t node = 0;
    std::vector<GpuGrant> gpus;
  };
  // In thousandths of a GPU.
  struct Tally {
    int64_t allocated = 0;
    int64_t free_on_used_nodes = 0;
    int64_t free_on_used_gpus = 0;

    bool operator==(const Tally&) const = default;
  };
  struct News {
    std::vector<size_t> started;
    std::vector<size_t> evicted;  // They still run; Withdraw them.
  };

  // The trace and the policy must outlive this. Under a policy without queues, jobs have no priorities either.
  TraceCluster(const Trace& trace, Settings settings, const TracePolicy& policy);

  void SetReasonInterval(Duration interval) { engine_.SetReasonInterval(interval); }

  // An index is into the trace's jobs, or for SetDown its nodes.
  // It is in line as from `since`.
  void Submit(size_t index, Duration since);
  // The job's pods go. Unless it has ended, its owner will make new ones.
  void Withdraw(size_t index, bool ended = true);
  void SetDown(size_t index, bool down);
  // Lets the engine do all that it can at this time.
  News Decide(Duration now, StallWatch& watch);
  // Duration::max() at rest.
  Duration NextWake() const;

  // When a waiting job would start if nothing else arrived. It asks a copy of the engine, which knows no true run time.
  StartEstimate EstimateStart(size_t index, Duration now) const;
  double GpusKeptForReplacements() { return engine_.Inspect().GpusKeptForReplacements(); }

  // Of its pods that are bound.
  const std::vector<Place>& places(size_t job) const { return jobs_[job].places; }
  // Why it waits, or was evicted.
  const std::string& reason(size_t job) const { return jobs_[job].reason; }
  const Tally& tally() const { return tally_; }
  // Adds the job's pods to the placements or to those pending.
  void Describe(size_t index, Outcome& outcome) const;

 private:
  struct JobState {
    std::vector<Pod> pods;
    std::vector<Place> places;
    std::vector<size_t> bound;  // The pod of each place.
    std::string reason;
  };
  struct NodeUse {
    std::vector<int> milli;  // By device.
    Tally tally;
  };

  enum class Pace : uint8_t { kSoonest, kLikely, kLatest };

  Group OwnerOf(size_t index) const;
  TraceCluster Copy() const;
  std::optional<Duration> RunUntilStart(size_t index, Duration now, Pace pace);
  void Started(const Bind& bind, Duration now, News& news);
  void Count(const Place& place, int sign);

  const Trace& trace_;
  const Settings settings_;
  const TracePolicy& policy_;
  const bool with_queues_;
  Engine engine_;
  std::vector<JobState> jobs_;
  std::vector<NodeUse> uses_;
  boost::unordered_flat_map<std::string, size_t> nodes_by_name_;
  boost::unordered_flat_map<std::string, std::pair<size_t, size_t>> pods_by_uid_;  // Job and pod.
  uint64_t next_uid_ = 0;
  Tally tally_;
  std::set<size_t> down_;
  std::optional<History> learnt_;
};

}  // namespace muster
