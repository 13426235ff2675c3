#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "formats/document.h"
#include "simulator/traces/baselines.h"
#include "simulator/traces/draws.h"
#include "simulator/traces/empty_cluster.h"
#include "simulator/traces/runs.h"
#include "simulator/traces/trace_cluster.h"

namespace muster {
namespace {

// Without the engine's counts of nodes, so that thousands of jobs share a few reasons.
std::string WhyUnplaced(const TraceJob& job, const EmptyCluster& empty, int64_t free_milli) {
  if (std::string objection = empty.Objection(job); !objection.empty()) return objection;
  if (job.gpu_milli() == 0) return "no node had enough CPU and memory left";
  if (job.gpu_milli() > free_milli) return "the whole cluster had fewer free GPUs than it asks for";
  return "enough GPUs were free, but they were scattered, of another model, or on nodes short of CPU or memory";
}

}  // namespace

const std::vector<TracePolicy>& TracePolicies() {
  static const std::vector<TracePolicy> kPolicies = {
      {.name = "muster"},
      {.name = "spread", .plugins = {.scorer = SpreadScorer()}},
      {.name = "best-fit", .plugins = {.scorer = BestFitScorer()}},
      {.name = "fgd", .plugins = {.scorer = FgdScorer()}, .foretold = true},
      {.name = "fifo", .plugins = {.ordering = FifoOrdering()}, .queues_and_holds = false},
      {.name = "greedy", .queues_and_holds = false}};
  return kPolicies;
}

FillResult Fill(const Trace& trace, const TracePolicy& policy, Settings settings, const RunProgress& progress) {
  constexpr size_t kMostPercent = 1000;
  // Nothing waits here, so only the policy's packing counts.
  const TracePolicy packing{
      .plugins = {.scorer = policy.plugins.scorer}, .foretold = policy.foretold, .queues_and_holds = false};
  TraceCluster cluster(trace, std::move(settings), packing);
  const EmptyCluster empty(trace.nodes);
  const int64_t all_milli = trace.gpu_milli();
  const auto capacity = static_cast<double>(std::max<int64_t>(all_milli, 1));
  const auto percent = [capacity](int64_t milli) { return 100 * static_cast<double>(milli) / capacity; };

  FillResult result;
  std::vector<std::pair<FillResult::AtLoad, int>> sums;
  int64_t offered = 0;
  for (size_t job = 0; job < trace.jobs.size(); ++job) {
    cluster.Submit(job, Duration{0});
    StallWatch watch;
    const bool placed = !cluster.Decide(Duration{0}, watch).started.empty();
    const size_t listed = result.outcome.pending.size();
    cluster.Describe(job, result.outcome);
    if (!placed) {
      cluster.Withdraw(job);
      result.unplaced[job] = WhyUnplaced(trace.jobs[job], empty, all_milli - cluster.tally().allocated);
    }
    if (const std::string objection = empty.ModelObjection(trace.jobs[job]); !objection.empty()) {
      for (Outcome::Pending& pod : std::span(result.outcome.pending).subspan(listed)) pod.reason = objection;
    }
    progress(static_cast<double>(job) / static_cast<double>(trace.jobs.size()));
    offered += trace.jobs[job].gpu_milli();
    result.idle = percent(std::min(offered, all_milli) - cluster.tally().allocated);
    const auto load = static_cast<size_t>(std::llround(percent(offered)));
    if (load >= 100 && !result.allocated_at_full_load)
      result.allocated_at_full_load = percent(cluster.tally().allocated);
    if (load > kMostPercent) continue;
    sums.resize(load + 1);
    sums[load].first.allocated += percent(cluster.tally().allocated);
    sums[load].first.idle += result.idle;
    ++sums[load].second;
  }
  for (const auto& [sum, count] : sums) {
    result.by_load.emplace_back();
    if (count > 0) result.by_load.back() = FillResult::AtLoad{sum.allocated / count, sum.idle / count};
  }
  if (sums.size() > 100 && sums[100].second > 0) result.allocated_at_full_load = result.by_load[100]->allocated;
  result.allocated = percent(cluster.tally().allocated);
  result.free_on_used_nodes = percent(cluster.tally().free_on_used_nodes);
  result.free_on_used_gpus = percent(cluster.tally().free_on_used_gpus);
  return result;
}

void ShuffleTrace(Trace& trace, uint64_t seed) {
  Draws draws(seed);
  draws.Shuffle(trace.jobs);
  draws.Shuffle(trace.nodes);
}

void SetOfferedLoad(Trace& trace, double percent, uint64_t seed) {
  std::vector<TraceJob>& jobs = trace.jobs;
  trace.drawn_from = jobs;
  const int64_t target = std::llround(static_cast<double>(trace.gpu_milli()) * percent / 100);
  int64_t demand = 0;
  for (const TraceJob& job : jobs) demand += job.gpu_milli();
  if (demand == 0) throw InputError("--load: no job asks for a GPU");
  if (demand >= target) {
    for (; demand > target; jobs.pop_back()) demand -= jobs.back().gpu_milli();
    return;
  }
  Draws draws(~seed);
  int64_t pods = 0;
  for (const TraceJob& job : jobs) pods += job.pods;
  for (const size_t originals = jobs.size(); pods <= kMaxTracePods;) {
    TraceJob copy = jobs[draws.Below(originals)];
    // As published, the draw that ends it is judged by one of its GPUs.
    if (demand + (copy.gpus.count > 0 ? copy.gpus.milli : 0) > target) return;
    demand += copy.gpu_milli();
    pods += copy.pods;
    copy.name += fmt::format("-copy-{}", jobs.size() - originals);
    jobs.push_back(std::move(copy));
  }
  throw InputError(fmt::format("--load: it takes more than the limit of {} pods", kMaxTracePods));
}

}  // namespace muster
