#include "simulator/traces/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "simulator/traces/notes.h"

namespace muster {
namespace {

constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();

class Sample {
 public:
  void Add(double value) {
    if (!std::isnan(value)) values_.push_back(value);
  }
  double count() const { return static_cast<double>(values_.size()); }
  double Mean() const {
    return values_.empty() ? kNoFigure : std::accumulate(values_.begin(), values_.end(), 0.0) / count();
  }
  double Deviation() const {
    const double mean = Mean();
    double squares = 0;
    for (double value : values_) squares += (value - mean) * (value - mean);
    return values_.size() < 2 ? kNoFigure : std::sqrt(squares / (count() - 1));
  }
  // By nearest rank.
  double Percentile(size_t percent) {
    if (values_.empty()) return kNoFigure;
    const auto at = values_.begin() + static_cast<ptrdiff_t>((values_.size() * percent + 99) / 100 - 1);
    std::ranges::nth_element(values_, at);
    return *at;
  }

 private:
  std::vector<double> values_;
};

constexpr const char* kFragmentedMeaning = "free on nodes where some GPU is in use";

std::string ClusterInWords(const Trace& trace) {
  return fmt::format("{} with {}", CountOf(trace.nodes.size(), "node"), CountOf(trace.gpu_milli() / kWholeGpu, "GPU"));
}

// `offered` has each number of jobs that a run offered.
std::string FillsInWords(const Trace& trace, const Comparison& comparison, const std::set<size_t>& offered) {
  std::string words = offered.size() > 1 ? fmt::format("{} to ", *offered.begin()) : "";
  words += fmt::format("{} on {}, offered one at a time", CountOf(*offered.rbegin(), "job"), ClusterInWords(trace));
  if (comparison.shuffle) words += ", shuffled";
  if (comparison.load > 0) {
    words += fmt::format(", drawn from a list of {} up to {}% of the GPUs", trace.jobs.size(), comparison.load);
  }
  return comparison.runs > 1 ? fmt::format("{}; means of {} runs", words, comparison.runs) : words;
}

// Those of every run, and then `more`.
std::vector<RunReport::Parameter> ParametersOfRuns(const Trace& trace, const Comparison& comparison,
                                                   const std::vector<RunReport::Parameter>& more) {
  std::set<std::string_view> leaves;
  for (const TraceNode& node : trace.nodes) leaves.insert(node.switches[0]);
  leaves.erase("");
  std::vector<RunReport::Parameter> parameters = {{"seed", fmt::to_string(static_cast<int64_t>(comparison.seed))},
                                                  {"leaf_switches", fmt::to_string(leaves.size())}};
  parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

RunProgress PartOfRuns(const RunProgress& progress, size_t run, size_t runs) {
  return
      [&progress, run, runs](double done) { progress((static_cast<double>(run) + done) / static_cast<double>(runs)); };
}

// One policy's fills.
struct FillSamples {
  void Add(const FillResult& result) {
    by_load.resize(std::max(by_load.size(), result.allocated_by_load.size()));
    for (size_t i = 0; i < result.allocated_by_load.size(); ++i) by_load[i].Add(result.allocated_by_load[i]);
    allocated_at_full_load.Add(result.allocated_at_full_load.value_or(kNoFigure));
    allocated.Add(result.allocated);
    free_on_used_nodes.Add(result.free_on_used_nodes);
    free_on_used_gpus.Add(result.free_on_used_gpus);
    placed.Add(static_cast<double>(result.outcome.placements.size()));
    pending.Add(static_cast<double>(result.outcome.pending.size()));
  }

  void AddTo(RunReport& report, const std::string& policy) const {
    report.sections[0].rows.push_back(
        {{policy},
         {allocated_at_full_load.Mean(), allocated.Mean(), allocated.Deviation(), free_on_used_nodes.Mean(),
          free_on_used_gpus.Mean(), placed.Mean(), pending.Mean()}});
    for (RunReport::Chart& chart : report.charts) chart.series.push_back({policy});
    for (size_t i = 0; i < by_load.size(); ++i) {
      if (by_load[i].count() == 0) continue;
      const auto load = static_cast<double>(i);
      report.charts[0].series.back().points.emplace_back(load, by_load[i].Mean());
      report.charts[1].series.back().points.emplace_back(load,
                                                         std::max(std::min(load, 100.0) - by_load[i].Mean(), 0.0));
    }
  }

  std::vector<Sample> by_load;
  Sample allocated_at_full_load;
  Sample allocated;
  Sample free_on_used_nodes;
  Sample free_on_used_gpus;
  Sample placed;
  Sample pending;
};

constexpr std::string_view kJobSizes[] = {"0", "under 1", "1", "2-7", "8-15", "16+"};

size_t SizeClassOf(const TraceJob& job) {
  constexpr int64_t kLeastMilli[] = {1, 1000, 1001, 8000, 16'000};
  return std::ranges::upper_bound(kLeastMilli, job.gpu_milli()) - std::begin(kLeastMilli);
}

RunReport::Section WaitSection(std::string key, std::string title, RunReport::Column group) {
  return {std::move(key),
          std::move(title),
          {std::move(group),
           {"policy", "Policy"},
           {"jobs", "Jobs", 0},
           {"mean_hours", "Mean"},
           {"median_hours", "Median"},
           {"p95_hours", "P95"},
           {"max_hours", "Longest"}}};
}

// The figures of every policy's replay.
class ReplaySamples {
 public:
  explicit ReplaySamples(const Trace& trace) : trace_(trace) {}

  void Add(const std::string& policy, const ReplayResult& result) {
    Sample waits;
    Sample leaves;
    Sample spines;
    std::map<size_t, Sample> by_size;
    std::map<std::string, Sample> by_queue;
    for (size_t i = 0; i < result.jobs.size(); ++i) {
      const ReplayResult::Job& job = result.jobs[i];
      if (!job.ended) continue;
      const std::string& queue = trace_.jobs[i].queue;
      for (Sample* sample :
           {&waits, &by_size[SizeClassOf(trace_.jobs[i])], &by_queue[queue.empty() ? "default" : queue]}) {
        sample->Add(InHours(job.waited));
      }
      if (job.leaves == 0) continue;
      leaves.Add(job.leaves);
      spines.Add(job.spines);
    }
    summary_.rows.push_back(
        {{policy},
         {result.allocated, result.free_on_used_nodes, waits.Mean(), waits.Percentile(95),
          static_cast<double>(result.jobs.size()) - waits.count(), static_cast<double>(result.evictions),
          static_cast<double>(result.failures), result.lost_gpu_hours}});
    if (!trace_.faults.empty())
      faults_.rows.push_back({{policy}, {result.lost_gpu_hours, result.stalled_gpu_hours, result.kept_gpu_hours}});
    AddEstimates(policy, result);
    if (leaves.count() > 0) spread_.rows.push_back({{policy}, {leaves.count(), leaves.Mean(), spines.Mean()}});
    for (auto& [size, sample] : by_size) by_size_.emplace(size, WaitRow(kJobSizes[size], policy, sample));
    for (auto& [queue, sample] : by_queue) by_queue_.emplace(queue, WaitRow(queue, policy, sample));
    Plot(policy, result, waits, by_size.empty() ? waits : by_size.rbegin()->second);
  }

  void AddTo(RunReport& report) const {
    report.sections = {summary_, WaitSection("waits_by_size", "Hours waited, by size of job", {"gpus", "GPUs"})};
    for (const auto& [size, row] : by_size_) report.sections.back().rows.push_back(row);
    if (by_queue_.size() > by_queue_.count("default")) {
      report.sections.push_back(WaitSection("waits_by_queue", "Hours waited, by queue", {"queue", "Queue"}));
      for (const auto& [queue, row] : by_queue_) report.sections.back().rows.push_back(row);
    }
    for (const RunReport::Section* section : {&spread_, &faults_, &estimates_}) {
      if (!section->rows.empty()) report.sections.push_back(*section);
    }
    report.charts = charts_;
  }

 private:
  static RunReport::Row WaitRow(std::string_view group, const std::string& policy, Sample& waits) {
    return {{std::string(group), policy},
            {waits.count(), waits.Mean(), waits.Percentile(50), waits.Percentile(95), waits.Percentile(100)}};
  }

  void AddEstimates(const std::string& policy, const ReplayResult& result) {
    Sample waits;
    Sample errors;
    double in_range = 0;
    for (size_t i = 0; i < result.jobs.size(); ++i) {
      const ReplayResult::Job& job = result.jobs[i];
      if (!job.estimate || !job.started) continue;
      waits.Add(InHours(*job.started - trace_.jobs[i].submitted));
      const auto& [soonest, likely, latest] = *job.estimate;
      if (!likely) continue;
      errors.Add(std::abs(InHours(*likely - *job.started)));
      const auto [from, to] = std::minmax({soonest.value_or(*likely), *likely, latest.value_or(*likely)});
      in_range += from <= *job.started && *job.started <= to ? 1 : 0;
    }
    if (waits.count() == 0) return;
    estimates_.rows.push_back(
        {{policy},
         {waits.count(), errors.count(), waits.Percentile(50), errors.Percentile(50), errors.Percentile(90),
          errors.count() > 0 ? 100 * in_range / errors.count() : kNoFigure}});
  }

  void Plot(const std::string& policy, const ReplayResult& result, Sample& all, Sample& largest) {
    for (RunReport::Chart& chart : charts_) chart.series.push_back({policy});
    const std::vector<double>& parts = result.allocated_by_time;
    for (size_t i = 0; i < parts.size(); ++i) {
      const double days =
          InHours(result.span) / 24 * (static_cast<double>(i) + 0.5) / static_cast<double>(parts.size());
      charts_[0].series.back().points.emplace_back(days, parts[i]);
    }
    for (size_t percent = 1; percent < 100 && all.count() > 0; ++percent) {
      charts_[1].series.back().points.emplace_back(percent, all.Percentile(percent));
      charts_[2].series.back().points.emplace_back(percent, largest.Percentile(percent));
    }
  }

  const Trace& trace_;
  RunReport::Section summary_{
      "policies",
      "Policies",
      {{"policy", "Policy"},
       {"allocated_percent", "Allocated %", 2, "of the GPUs, on average from the first arrival to the last end"},
       {"fragmented_percent", "Fragmented %", 2, kFragmentedMeaning},
       {"mean_wait_hours", "Mean wait h", 2, "of the jobs that ended, with any waits after being stopped"},
       {"p95_wait_hours", "P95 wait h"},
       {"unfinished", "Unfinished", 0, "jobs that could not run to their end"},
       {"evictions", "Evictions", 0, "times that the scheduler stopped a job"},
       {"failures", "Failures", 0, "times that a node's fault stopped a job"},
       {"lost_gpu_hours", "Lost GPU h", 1, "work of stopped jobs since their last checkpoint"}}};
  RunReport::Section spread_{
      "topology",
      "Switches spanned by a job of several nodes",
      {{"policy", "Policy"}, {"jobs", "Jobs", 0}, {"mean_leaves", "Leaves"}, {"mean_spines", "Spines"}}};
  RunReport::Section faults_{
      "faults",
      "What faults cost",
      {{"policy", "Policy"},
       {"lost_gpu_hours", "Lost GPU h", 1},
       {"stalled_gpu_hours", "Stalled GPU h", 1, "the GPUs of failed jobs, times the hours until they ran again"},
       {"idled_gpu_hours", "Idled GPU h", 1, "kept unused for the new pods of failed jobs"}}};
  RunReport::Section estimates_{
      "estimates",
      "Estimates of when a job will start, made as it arrives",
      {{"policy", "Policy"},
       {"jobs", "Jobs", 0},
       {"estimated", "Estimated", 0},
       {"median_wait_hours", "Median wait h"},
       {"median_error_hours", "Median error h"},
       {"p90_error_hours", "P90 error h"},
       {"in_range_percent", "In range %", 0, "started between the soonest and the latest estimate"}}};
  std::multimap<size_t, RunReport::Row> by_size_;
  std::multimap<std::string, RunReport::Row> by_queue_;
  std::vector<RunReport::Chart> charts_ = {{"Allocation over time", "Days", "GPUs allocated, %"},
                                           {"Waits of all jobs", "Percentile", "Hours"},
                                           {"Waits of the largest jobs", "Percentile", "Hours"}};
};

RunReport::Section JobTimes(const Trace& trace, const ReplayResult& result) {
  const auto seconds = [](std::optional<Duration> time) {
    return time ? std::chrono::duration<double>(*time).count() : kNoFigure;
  };
  RunReport::Section times{.key = "jobs",
                           .columns = {{"job"}, {"submitted", "", 3}, {"started", "", 3}, {"ended", "", 3}}};
  for (size_t i = 0; i < trace.jobs.size(); ++i) {
    times.rows.push_back(
        {{trace.jobs[i].name},
         {seconds(trace.jobs[i].submitted), seconds(result.jobs[i].started), seconds(result.jobs[i].ended)}});
  }
  return times;
}

}  // namespace

RunReport CompareFills(const Trace& trace, const Comparison& comparison, const RunProgress& progress) {
  RunReport report{.parameters = ParametersOfRuns(trace, comparison,
                                                  {{"runs", fmt::to_string(comparison.runs)},
                                                   {"shuffle", fmt::to_string(comparison.shuffle)},
                                                   {"load", fmt::to_string(comparison.load)}}),
                   .sections = {{"policies",
                                 "Percent of the GPUs allocated at 100% load and at the end, and left in fragments",
                                 {{"policy", "Policy"},
                                  {"allocated_percent_at_100", "At 100%", 2,
                                   "allocated once the jobs so far have asked for all the GPUs"},
                                  {"allocated_percent", "At end", 2, "allocated after the last job"},
                                  {"deviation", "Deviation", 2, "the standard deviation of that, between runs"},
                                  {"fragmented_percent", "Fragmented", 2, kFragmentedMeaning},
                                  {"gaps_percent", "In gaps", 2, "the part of that which is on partly used GPUs"},
                                  {"placed", "Placed", 0, "pods"},
                                  {"pending", "Pending", 0, "pods that did not fit when offered"}}}},
                   .charts = {{"Allocation", "GPUs asked for so far, %", "GPUs allocated, %"},
                              {"GPUs idle although asked for", "GPUs asked for so far, %", "GPUs, %"}},
                   .first_policy = comparison.policies.front().name};
  const size_t policies = comparison.policies.size();
  std::vector<FillSamples> samples(policies);
  std::set<size_t> offered;
  for (int run = 0; run < comparison.runs; ++run) {
    Trace drawn = trace;
    if (comparison.shuffle) ShuffleTrace(drawn, comparison.seed + run);
    if (comparison.load > 0) SetOfferedLoad(drawn, comparison.load, comparison.seed + run);
    offered.insert(drawn.jobs.size());
    for (size_t i = 0; i < policies; ++i) {
      FillResult result = Fill(drawn, comparison.policies[i], comparison.settings,
                               PartOfRuns(progress, run * policies + i, comparison.runs * policies));
      samples[i].Add(result);
      if (run == 0 && i == 0) report.outcome = std::move(result.outcome);
    }
  }
  for (size_t i = 0; i < policies; ++i) samples[i].AddTo(report, comparison.policies[i].name);
  report.subject = FillsInWords(trace, comparison, offered);
  return report;
}

RunReport CompareReplays(Trace trace, const Comparison& comparison, const RunProgress& progress) {
  if (const double factor = comparison.declared_factor; factor > 0) {
    for (TraceJob& job : trace.jobs) job.declared = std::chrono::ceil<Duration>(job.duration * factor);
  }
  const std::optional<Duration> delay = comparison.settings.holds.starvation_delay;
  RunReport report{.subject = fmt::format("{} on {}, replayed by their times", CountOf(trace.jobs.size(), "job"),
                                          ClusterInWords(trace)),
                   .parameters = ParametersOfRuns(
                       trace, comparison,
                       {{"declared_factor", fmt::to_string(comparison.declared_factor)},
                        {"faults", fmt::to_string(std::ranges::count_if(trace.faults, &NodeFault::begins))},
                        {"checkpoint_interval", FormatDuration(comparison.checkpoint_interval), true},
                        {"starvation_delay", delay ? FormatDuration(*delay) : "never", true}}),
                   .first_policy = comparison.policies.front().name};
  ReplaySamples samples(trace);
  for (size_t i = 0; i < comparison.policies.size(); ++i) {
    ReplayResult result = Replay(trace, comparison.policies[i], comparison.settings,
                                 {comparison.checkpoint_interval, comparison.restart_delay, comparison.estimate_every},
                                 PartOfRuns(progress, i, comparison.policies.size()));
    samples.Add(comparison.policies[i].name, result);
    if (i > 0) continue;
    report.jobs = JobTimes(trace, result);
    report.outcome = std::move(result.outcome);
  }
  samples.AddTo(report);
  return report;
}

}  // namespace muster
