#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "simulator/traces/empty_cluster.h"
#include "simulator/traces/runs.h"
#include "simulator/traces/trace_cluster.h"

namespace muster {
namespace {

class Replayer {
 public:
  Replayer(const Trace& trace, Settings settings, const TracePolicy& policy, const ReplayOptions& options)
      : trace_(trace),
        options_(options),
        empty_(trace.nodes),
        cluster_(trace, std::move(settings), policy),
        courses_(trace.jobs.size()),
        faults_by_node_(trace.nodes.size()),
        up_milli_(trace.gpu_milli()) {
    // Only the reasons of jobs that never start are shown.
    cluster_.SetReasonInterval(std::chrono::hours(1));
    result_.jobs.resize(trace.jobs.size());
    for (const TraceJob& job : trace.jobs) longest_job_ = std::max(longest_job_, job.duration);
  }

  ReplayResult Run(const RunProgress& progress) && {
    while (next_job_ < trace_.jobs.size() || unfinished_ > 0) {
      const Duration next = NextEvent();
      if (next == Duration::max() && NothingMoreWillStart()) break;
      const Duration before = std::exchange(now_, std::max(now_, std::min(next, cluster_.NextWake())));
      result_.kept_gpu_hours += gpus_kept_ * InHours(now_ - before);
      if (now_ == next) {
        last_gain_ = last_change_ = now_;
        watch_.Progress(now_);
      }
      RequireGains();
      const size_t first_new = next_job_;
      TakeEvents();
      Schedule();
      if (options_.estimate_every > 0) EstimateStarts(first_new);
      if (!trace_.faults.empty()) gpus_kept_ = cluster_.GpusKeptForReplacements();
      occupancy_.Set(now_, {cluster_.tally().allocated, cluster_.tally().free_on_used_nodes, up_milli_});
      progress(static_cast<double>(next_job_ - unfinished_) / static_cast<double>(trace_.jobs.size()));
    }
    for (size_t job = 0; job < trace_.jobs.size(); ++job) {
      cluster_.Describe(job, result_.outcome);
      if (!courses_[job].submitted || result_.jobs[job].ended) continue;
      result_.unfinished[job] =
          (result_.jobs[job].started ? "it was stopped and could not start again: " : "") + cluster_.reason(job);
    }
    Average();
    return std::move(result_);
  }

 private:
  static constexpr Duration kPatience = std::chrono::days(7);

  struct Course {
    Duration since{};                   // It has waited, or has run, from then on.
    Duration saved{};                   // Work that need not be done again.
    std::optional<Duration> failed_at;  // Until it runs again.
    bool submitted = false;
  };

  Duration NextEvent() const {
    return std::min({next_job_ < trace_.jobs.size() ? trace_.jobs[next_job_].submitted : Duration::max(),
                     next_fault_ < trace_.faults.size() ? trace_.faults[next_fault_].at : Duration::max(),
                     ends_.empty() ? Duration::max() : ends_.begin()->first,
                     restarts_.empty() ? Duration::max() : restarts_.begin()->first});
  }

  // Asked when nothing runs and no event is left.
  bool NothingMoreWillStart() const {
    if (cluster_.NextWake() <= last_change_ + kPatience) return false;
    // While nodes are down, holds for jobs that cannot start come and go for ever.
    const bool some_down = std::ranges::any_of(faults_by_node_, [](int faults) { return faults > 0; });
    if (some_down || cluster_.NextWake() == Duration::max()) return true;
    FailAsStalled(now_, fmt::format("the cluster is empty, and in {} the scheduler has started none of {} waiting",
                                    FormatDuration(kPatience), CountOf(unfinished_, "job")));
  }

  // Jobs that evict each other in turn always have an end ahead of them, and never reach it.
  void RequireGains() const {
    if (next_job_ < trace_.jobs.size() || next_fault_ < trace_.faults.size()) return;
    if (now_ - last_gain_ <= longest_job_ + kPatience) return;
    FailAsStalled(now_, fmt::format("in {} no job has ended or saved any work", FormatDuration(now_ - last_gain_)));
  }

  Duration EndOf(size_t job) const { return courses_[job].since + trace_.jobs[job].duration - courses_[job].saved; }

  void TakeEvents() {
    while (!ends_.empty() && ends_.begin()->first <= now_) {
      const size_t job = ends_.extract(ends_.begin()).value().second;
      cluster_.Describe(job, result_.outcome);
      cluster_.Withdraw(job);
      result_.jobs[job].ended = result_.span = result_.last_event = now_;
      --unfinished_;
    }
    while (next_fault_ < trace_.faults.size() && trace_.faults[next_fault_].at <= now_)
      Take(trace_.faults[next_fault_++]);
    while (!restarts_.empty() && restarts_.begin()->first <= now_)
      Submit(restarts_.extract(restarts_.begin()).value().second, now_);
    for (; next_job_ < trace_.jobs.size() && trace_.jobs[next_job_].submitted <= now_; ++next_job_) {
      result_.last_event = now_;
      // Under strict FIFO such a job would stop all that follow.
      if (std::string objection = empty_.Objection(trace_.jobs[next_job_]); !objection.empty()) {
        result_.unfinished[next_job_] = objection;
        result_.outcome.pending.push_back({trace_.jobs[next_job_].name, std::move(objection)});
        continue;
      }
      ++unfinished_;
      Submit(next_job_, now_);
    }
  }

  void Take(const NodeFault& fault) {
    int& faults = faults_by_node_[fault.node];
    const bool was_down = faults > 0;
    faults = std::max(faults + (fault.begins ? 1 : -1), 0);
    if (was_down != (faults > 0)) up_milli_ += (was_down ? 1 : -1) * trace_.nodes[fault.node].gpus * kWholeGpu;
    cluster_.SetDown(fault.node, faults > 0);
    if (!fault.begins) return;
    for (const auto& [end, job] : std::set(ends_)) {
      if (std::ranges::count(cluster_.places(job), fault.node, &TraceCluster::Place::node) == 0) continue;
      ++result_.failures;
      Stop(job, /*failed=*/true);
      courses_[job].failed_at = now_;
      restarts_.emplace(now_ + options_.restart_delay, job);
    }
  }

  void Submit(size_t job, Duration in_line_since) {
    courses_[job].since = now_;
    courses_[job].submitted = true;
    cluster_.Submit(job, in_line_since);
  }

  void EstimateStarts(size_t first_new) {
    for (size_t job = first_new; job < next_job_; ++job) {
      if (!courses_[job].submitted || result_.jobs[job].started) continue;
      if (waited_++ % options_.estimate_every == 0) result_.jobs[job].estimate = cluster_.EstimateStart(job, now_);
    }
  }

  void Schedule() {
    for (bool again = true; again;) {
      const TraceCluster::News news = cluster_.Decide(now_, watch_);
      for (size_t job : news.started) Start(job);
      for (size_t job : news.evicted) {
        ++result_.evictions;
        result_.outcome.evictions.push_back(
            {trace_.jobs[job].name, trace_.nodes[cluster_.places(job).front().node].name, cluster_.reason(job)});
        // A job that is requeued keeps its age.
        Stop(job, /*failed=*/false);
        Submit(job, trace_.jobs[job].submitted);
      }
      again = !news.evicted.empty();
    }
  }

  void Start(size_t index) {
    ReplayResult::Job& job = result_.jobs[index];
    if (!job.started) job.started = now_;
    occupancy_.AddWait(courses_[index].since, now_, trace_.jobs[index].gpu_milli());
    job.waited += now_ - std::exchange(courses_[index].since, now_);
    ends_.emplace(EndOf(index), index);
    if (const std::optional<Duration> failed_at = std::exchange(courses_[index].failed_at, std::nullopt))
      result_.stalled_gpu_hours += GpuHours(index, now_ - *failed_at);
    std::set<size_t> nodes;
    std::set<std::string_view> leaves;
    std::set<std::string_view> spines;
    for (const TraceCluster::Place& place : cluster_.places(index)) {
      nodes.insert(place.node);
      leaves.insert(trace_.nodes[place.node].switches[0]);
      spines.insert(trace_.nodes[place.node].switches[1]);
    }
    job.leaves = nodes.size() > 1 && !leaves.contains("") ? static_cast<int>(leaves.size()) : 0;
    job.spines = job.leaves > 0 ? static_cast<int>(spines.size()) : 0;
  }

  double GpuHours(size_t job, Duration time) const { return InHours(time) * trace_.jobs[job].gpu_count(); }

  void Stop(size_t job, bool failed) {
    ends_.erase({EndOf(job), job});
    const Duration ran = now_ - courses_[job].since;
    const Duration lost = options_.checkpoint_interval > Duration{0} ? ran % options_.checkpoint_interval : ran;
    courses_[job].saved += ran - lost;
    result_.last_event = last_change_ = now_;
    if (ran > lost) last_gain_ = now_;
    result_.lost_gpu_hours += GpuHours(job, lost);
    cluster_.Withdraw(job, /*ended=*/!failed);
  }

  void Average() {
    result_.occupancy = occupancy_.Steps();
    const auto mean = [this](int64_t Occupancy::* amount, Duration end) {
      return end > Duration{0} ? MeanGpus(result_.occupancy, amount, end, end).front() : 0;
    };
    const double to_percent = 100.0 * kWholeGpu / static_cast<double>(std::max<int64_t>(trace_.gpu_milli(), 1));
    result_.allocated = mean(&Occupancy::allocated, result_.span) * to_percent;
    result_.free_on_used_nodes = mean(&Occupancy::free_on_used_nodes, result_.span) * to_percent;
    result_.idle_gpu_hours = mean(&Occupancy::idle, result_.last_event) * InHours(result_.last_event);
  }

  const Trace& trace_;
  const ReplayOptions options_;
  const EmptyCluster empty_;
  TraceCluster cluster_;
  StallWatch watch_;
  ReplayResult result_;
  Duration now_{};
  Duration longest_job_{};
  Duration last_change_{};  // An event of the trace, or a job being stopped.
  Duration last_gain_{};    // An event of the trace, or work being saved.
  size_t next_job_ = 0;
  size_t next_fault_ = 0;
  size_t unfinished_ = 0;
  int waited_ = 0;  // The jobs that did not start when they came.
  double gpus_kept_ = 0;
  std::set<std::pair<Duration, size_t>> restarts_;  // Of the failed jobs that have no pods.
  std::vector<Course> courses_;
  std::vector<int> faults_by_node_;
  int64_t up_milli_;                            // The GPUs of the nodes that have no fault.
  std::set<std::pair<Duration, size_t>> ends_;  // Of the running jobs.
  OccupancyLog occupancy_;
};

}  // namespace

ReplayResult Replay(const Trace& trace, const TracePolicy& policy, Settings settings, const ReplayOptions& options,
                    const RunProgress& progress) {
  return Replayer(trace, std::move(settings), policy, options).Run(progress);
}

}  // namespace muster
