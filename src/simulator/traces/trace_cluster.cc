#include "simulator/traces/trace_cluster.h"
#include "engine/explain/inspector.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

namespace muster {
namespace {

constexpr Time kTraceStart{std::chrono::sys_days(std::chrono::year(2025) / 1 / 1)};

// A trace's pods name no scheduler, and its nodes have no labels but those given here.
Settings SettingsForTrace(Settings settings, const TracePolicy& policy) {
  if (!policy.queues_and_holds) {
    settings.holds.starvation_delay.reset();
    settings.holds.replacement_timeout = {};
    settings.order = QueueOrder::kAge;
  }
  Settings defaults;
  settings.scheduler_names = std::move(defaults.scheduler_names);
  settings.node_pool = std::move(defaults.node_pool);
  settings.topology_levels = std::move(defaults.topology_levels);
  return settings;
}

Node NodeOfTrace(const TraceNode& node) {
  constexpr std::string_view kLevels[] = {"network.topology.nvidia.com/leaf", "network.topology.nvidia.com/spine",
                                          "network.topology.nvidia.com/core"};
  std::vector<Labels::Item> labels = {{kGpuRouteLabel, "direct"}};
  for (size_t i = 0; i < node.switches.size(); ++i) {
    if (!node.switches[i].empty()) labels.emplace_back(kLevels[i], node.switches[i]);
  }
  return {.ref = {.kind = "Node", .name = node.name},
          .labels = Labels(std::move(labels)),
          .allocatable = {{kCpu, node.cpu}, {kMemory, node.memory}, {kPods, 1'000'000}}};
}

GpuNode InventoryOfTrace(const TraceNode& node) {
  GpuNode inventory{.ref = {.kind = "muster.dev/GpuNode", .name = node.name}};
  for (int i = 0; i < node.gpus; ++i) inventory.gpus.push_back({.uuid = fmt::format("GPU-{}", i), .model = node.model});
  return inventory;
}

std::shared_ptr<const Demands> DemandsOfJob(const TraceJob& job) {
  Demands demands{.requests = {{kPods, 1}}, .direct_gpus = job.gpus};
  if (job.cpu > 0) demands.requests.Set(kCpu, job.cpu);
  if (job.memory > 0) demands.requests.Set(kMemory, job.memory);
  return std::make_shared<const Demands>(std::move(demands));
}

// FGD does not tell shapes apart by memory.
std::vector<std::shared_ptr<const Demands>> WorkloadForFgd(const Trace& trace) {
  std::vector<std::shared_ptr<const Demands>> pods;
  for (const TraceJob& job : trace.drawn_from.empty() ? trace.jobs : trace.drawn_from) {
    pods.insert(pods.end(), job.pods, DemandsOfJob({.cpu = job.cpu, .gpus = job.gpus}));
  }
  return pods;
}

std::string PodNameInJob(const TraceJob& job, size_t pod) {
  return job.pods == 1 ? job.name : fmt::format("{}-{}", job.name, pod);
}

}  // namespace

TraceCluster::TraceCluster(const Trace& trace, Settings settings, const TracePolicy& policy)
    : trace_(trace),
      settings_(settings),
      policy_(policy),
      with_queues_(policy.queues_and_holds),
      engine_(SettingsForTrace(std::move(settings), policy), policy.plugins),
      jobs_(trace.jobs.size()) {
  for (const TraceNode& node : trace.nodes) {
    nodes_by_name_[node.name] = uses_.size();
    uses_.push_back({.milli = std::vector<int>(node.gpus)});
    engine_.Set(NodeOfTrace(node));
    if (node.gpus > 0) engine_.Set(InventoryOfTrace(node));
  }
  std::set<std::string> queues;
  for (const TraceJob& job : trace.jobs) {
    if (with_queues_ && !job.queue.empty()) queues.insert(job.queue);
  }
  for (const Queue& queue : trace.queues) {
    queues.erase(queue.ref.name);
    if (with_queues_) engine_.Set(queue);
  }
  for (const std::string& name : queues) engine_.Set(Queue{.ref = {.kind = "muster.dev/Queue", .name = name}});
  if (policy.foretold) engine_.Foretell(WorkloadForFgd(trace));
}

// The engine learns by this name, and keeps places only for a job whose owner it can see.
Group TraceCluster::OwnerOf(size_t index) const {
  const TraceJob& job = trace_.jobs[index];
  const std::string name = job.history_name.empty() ? "job" : job.history_name;
  return {.ref = {.kind = "batch/Job", .ns = fmt::to_string(index), .name = name}, .lifecycle = {.size = job.pods}};
}

void TraceCluster::Submit(size_t index, Duration since) {
  const TraceJob& job = trace_.jobs[index];
  const std::string user = with_queues_ && !job.user.empty() ? job.user : "everyone";
  // A namespace for each job keeps the names of its pods apart from those of others.
  Pod pod{.ref = {.kind = "Pod", .ns = fmt::to_string(index)},
          .created = kTraceStart + since,
          .scheduler_name = "muster",
          .controller_uid = job.name,
          .demands = DemandsOfJob(job),
          .wishes = std::make_shared<const Wishes>(
              Wishes{.queue = with_queues_ ? job.queue : "", .max_runtime = job.declared, .user = user}),
          .priority = with_queues_ ? job.priority : 0};
  pod.job = std::make_shared<const ObjectRef>(OwnerOf(index).ref);
  if (!trace_.faults.empty()) engine_.Set(OwnerOf(index));
  if (job.pods > 1) {
    pod.membership = std::make_shared<const Membership>(
        Membership{.group = {.kind = "muster.dev/gang", .ns = pod.ref.ns, .name = job.name},
                   .declared_by_pods = true,
                   .min_members = job.pods});
  }
  for (int i = 0; i < job.pods; ++i) {
    pod.ref.name = PodNameInJob(job, i);
    pod.ref.uid = fmt::to_string(next_uid_++);
    pods_by_uid_[pod.ref.uid] = {index, i};
    engine_.Set(jobs_[index].pods.emplace_back(pod));
  }
}

void TraceCluster::Withdraw(size_t index, bool ended) {
  if (ended && !trace_.faults.empty()) engine_.Remove(OwnerOf(index));
  JobState job = std::exchange(jobs_[index], {});
  for (const Place& place : job.places) Count(place, -1);
  for (Pod& pod : job.pods) {
    pods_by_uid_.erase(pod.ref.uid);
    engine_.Remove(std::move(pod));
  }
}

void TraceCluster::SetDown(size_t index, bool down) {
  Node node = NodeOfTrace(trace_.nodes[index]);
  node.cordoned = down;
  down ? void(down_.insert(index)) : void(down_.erase(index));
  engine_.Set(std::move(node));
}

TraceCluster::News TraceCluster::Decide(Duration now, StallWatch& watch) {
  News news;
  do {
    watch.Round(now, pods_by_uid_.size());
    for (Decision& decision : engine_.Decide(kTraceStart + now)) {
      if (const auto* bind = std::get_if<Bind>(&decision)) {
        Started(*bind, now, news);
      } else if (const auto* evict = std::get_if<Evict>(&decision)) {
        engine_.EvictionEnded(evict->pod, EvictionOutcome::kAccepted);
        const size_t job = pods_by_uid_.at(evict->pod.uid).first;
        jobs_[job].reason = evict->message;
        if (std::ranges::count(news.evicted, job) == 0) news.evicted.push_back(job);
      } else if (auto* save = std::get_if<SaveHistory>(&decision)) {
        learnt_ = std::move(save->history);
      } else if (auto* waiting = std::get_if<ReportWaiting>(&decision)) {
        // Only faults cordon a trace's nodes.
        boost::replace_last(waiting->message, " cordoned", " down with a fault");
        jobs_[pods_by_uid_.at(waiting->pod.uid).first].reason = std::move(waiting->message);
      }
    }
  } while (NextWake() <= now);
  return news;
}

Duration TraceCluster::NextWake() const {
  const Time wake = engine_.NextWake();
  return wake >= kNever ? Duration::max() : wake - kTraceStart;
}

TraceCluster TraceCluster::Copy() const {
  TraceCluster copy(trace_, settings_, policy_);
  copy.SetReasonInterval(std::chrono::days(1));
  copy.jobs_ = jobs_;
  copy.uses_ = uses_;
  copy.pods_by_uid_ = pods_by_uid_;
  if (learnt_) copy.engine_.Set(*learnt_);
  for (const size_t node : down_) copy.SetDown(node, true);
  for (const JobState& job : jobs_) {
    for (const Pod& pod : job.pods) copy.engine_.Set(pod);
  }
  return copy;
}

std::optional<Duration> TraceCluster::RunUntilStart(size_t index, Duration now, Pace pace) {
  std::set<std::pair<Duration, size_t>> ends;
  const auto expect_end = [&](size_t job) {
    const std::optional<Inspector::Ends> all = engine_.Inspect().ExpectedEnds(jobs_[job].pods[0].ref);
    if (!all) return;
    const Time end = pace == Pace::kSoonest ? all->soonest : pace == Pace::kLikely ? all->likely : all->latest;
    ends.emplace(std::max(end - kTraceStart, now), job);
  };
  StallWatch watch;
  Decide(now, watch);
  for (size_t job = 0; job < jobs_.size(); ++job) {
    if (!jobs_[job].places.empty()) expect_end(job);
  }
  while (jobs_[index].places.empty()) {
    if (ends.empty()) return std::nullopt;
    now = std::max(now, std::min(ends.begin()->first, NextWake()));
    watch.Progress(now);
    while (!ends.empty() && ends.begin()->first <= now) Withdraw(ends.extract(ends.begin()).value().second);
    const News news = Decide(now, watch);
    for (const size_t job : news.started) expect_end(job);
    for (const size_t job : news.evicted) Withdraw(job);
  }
  return now;
}

StartEstimate TraceCluster::EstimateStart(size_t index, Duration now) const {
  const auto start = [&](Pace pace) { return Copy().RunUntilStart(index, now, pace); };
  return {start(Pace::kSoonest), start(Pace::kLikely), start(Pace::kLatest)};
}

void TraceCluster::Started(const Bind& bind, Duration now, News& news) {
  const auto [index, member] = pods_by_uid_.at(bind.pod.uid);
  JobState& job = jobs_[index];
  Count(job.places.emplace_back(Place{nodes_by_name_.at(bind.node), bind.grants.gpus}), +1);
  job.bound.push_back(member);
  if (job.places.size() == job.pods.size()) news.started.push_back(index);

  Pod& pod = job.pods[member];
  pod.node_name = bind.node;
  for (const GpuGrant& gpu : bind.grants.gpus) pod.gpus.push_back(gpu.uuid);
  pod.phase = PodPhase::kRunning;
  pod.ready = true;
  pod.scheduled = kTraceStart + now;
  engine_.BindEnded(bind.pod, BindOutcome::kBound);
  engine_.Set(pod);
}

void TraceCluster::Count(const Place& place, int sign) {
  NodeUse& use = uses_[place.node];
  for (const GpuGrant& gpu : place.gpus) use.milli[gpu.index] += sign * gpu.milli;
  const Tally old = std::exchange(use.tally, {});
  for (int milli : use.milli) {
    use.tally.allocated += milli;
    if (milli > 0) use.tally.free_on_used_gpus += kWholeGpu - milli;
  }
  if (use.tally.allocated > 0) use.tally.free_on_used_nodes = std::ssize(use.milli) * kWholeGpu - use.tally.allocated;
  for (const auto part : {&Tally::allocated, &Tally::free_on_used_nodes, &Tally::free_on_used_gpus}) {
    tally_.*part += use.tally.*part - old.*part;
  }
}

void TraceCluster::Describe(size_t index, Outcome& outcome) const {
  const JobState& job = jobs_[index];
  for (size_t i = 0; i < job.places.size(); ++i) {
    Outcome::Placement& placement = outcome.placements.emplace_back();
    placement.pod = job.pods[job.bound[i]].ref.name;
    placement.node = trace_.nodes[job.places[i].node].name;
    for (const GpuGrant& gpu : job.places[i].gpus) placement.gpus.push_back(gpu.index);
  }
  for (const Pod& pod : job.pods) {
    if (pod.node_name.empty()) outcome.pending.push_back({pod.ref.name, job.reason});
  }
}

}  // namespace muster
