#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "simulator/traces/answer.h"
#include "simulator/traces/comparison_parts.h"
#include "simulator/traces/job_sizes.h"
#include "simulator/traces/notes.h"
#include "simulator/traces/replay_charts.h"
#include "simulator/traces/sample.h"

namespace muster {
namespace {

using Replays = std::vector<PolicyReplay>;

std::string_view QueueOfJob(const TraceJob& job) { return job.queue.empty() ? "default" : std::string_view(job.queue); }

RunReport::Column HoursColumn(std::string key, std::string heading) {
  return {.key = std::move(key), .heading = std::move(heading), .in_hours = true};
}

// One in which the shortest is marked.
RunReport::Column WaitColumn(std::string key, std::string heading, std::string meaning = "") {
  return {.key = std::move(key),
          .heading = std::move(heading),
          .meaning = std::move(meaning),
          .best = RunReport::Best::kLowest,
          .ranks_sizes = true,
          .in_hours = true};
}

// Of some jobs in one replay.
struct JobWaits {
  void Add(const ReplayResult::Job& job) {
    if (job.ended) {
      hours.Add(InHours(job.waited));
    } else {
      ++unfinished;
    }
  }

  Sample hours;
  double unfinished = 0;
};

RunReport::Section ReplaySummary(const Replays& replays) {
  using enum RunReport::Best;
  RunReport::Section summary{
      "policies",
      "Policies",
      {{"policy", "Policy"},
       {"allocated_percent", "Allocated %", 2, "of the GPUs, on average from the first arrival to the last end"},
       {"fragmented_percent", "Fragmented %", 2, kFragmentedMeaning},
       WaitColumn("mean_wait_hours", "Mean wait", "of the jobs that finished, with any waits after being stopped"),
       WaitColumn("p95_wait_hours", "P95 wait", "95% of those jobs waited no longer than this"),
       {"unfinished", "Unfinished", 0, "jobs that could not run to their end"},
       {"evictions", "Evictions", 0, "times that the scheduler stopped a job"},
       {"failures", "Failures", 0, "times that a node's fault stopped a job"},
       {"lost_gpu_hours", "Lost GPU h", 1, "work of stopped jobs since their last checkpoint"},
       {"idle_while_waiting_gpu_hours", "GPU h idle while jobs wait", 1,
        "free GPUs, up to as many as the waiting jobs ask for, times the hours", kLowest}}};
  for (const auto& [policy, result] : replays) {
    JobWaits waits;
    for (const ReplayResult::Job& job : result.jobs) waits.Add(job);
    summary.rows.push_back({{policy},
                            {result.allocated, result.free_on_used_nodes, waits.hours.Mean(),
                             waits.hours.Percentile(95), waits.unfinished, static_cast<double>(result.evictions),
                             static_cast<double>(result.failures), result.lost_gpu_hours, result.idle_gpu_hours}});
  }
  return summary;
}

// For each group of jobs, its waits in each replay.
template <typename Key>
std::vector<std::pair<Key, std::vector<JobWaits>>> WaitsBy(Key (*key_of)(const TraceJob&), const Trace& trace,
                                                           const Replays& replays) {
  std::map<Key, std::vector<JobWaits>> groups;
  for (size_t job = 0; job < trace.jobs.size(); ++job) {
    std::vector<JobWaits>& waits = groups.try_emplace(key_of(trace.jobs[job]), replays.size()).first->second;
    for (size_t i = 0; i < replays.size(); ++i) waits[i].Add(replays[i].result.jobs[job]);
  }
  return {groups.begin(), groups.end()};
}

RunReport::Section WaitSection(std::string key, std::string title, const RunReport::Column& group) {
  return {.key = std::move(key),
          .title = std::move(title),
          .columns = {group,
                      {"policy", "Policy"},
                      {"jobs", "Finished", 0},
                      WaitColumn("mean_hours", "Mean"),
                      HoursColumn("median_hours", "Median"),
                      WaitColumn("p95_hours", "P95"),
                      HoursColumn("max_hours", "Longest"),
                      {"unfinished", "Unfinished", 0}},
          .group = group.key};
}

void AddWaitRows(RunReport::Section& section, std::string_view group, std::vector<JobWaits>& waits,
                 const Replays& replays) {
  for (size_t i = 0; i < replays.size(); ++i) {
    Sample& hours = waits[i].hours;
    section.rows.push_back({{std::string(group), replays[i].policy},
                            {hours.count(), hours.Mean(), hours.Percentile(50), hours.Percentile(95),
                             hours.Percentile(100), waits[i].unfinished}});
  }
}

RunReport::Section WaitsBySize(const Trace& trace, const Replays& replays) {
  RunReport::Section section = WaitSection("waits_by_size", "Waits by size of job", {"gpus", "GPUs"});
  for (auto& [size, waits] : WaitsBy(SizeClassOf, trace, replays))
    AddWaitRows(section, kJobSizes[size], waits, replays);
  return section;
}

RunReport::Section WaitsByQueue(const Trace& trace, const Replays& replays) {
  RunReport::Section section = WaitSection("waits_by_queue", "Waits by team", {"queue", "Queue"});
  section.remark = "The team with the longest mean wait in its first row comes first.";
  auto queues = WaitsBy(QueueOfJob, trace, replays);
  if (queues.size() == 1 && queues.front().first == "default") return section;
  // No wait is longer than that of a team which finished nothing.
  std::map<std::string_view, double> means;
  for (const auto& [queue, waits] : queues)
    means[queue] = waits[0].hours.count() > 0 ? waits[0].hours.Mean() : HUGE_VAL;
  std::ranges::stable_sort(queues, std::greater(), [&](const auto& queue) { return means[queue.first]; });
  for (auto& [queue, waits] : queues) AddWaitRows(section, queue, waits, replays);
  return section;
}

RunReport::Section SwitchesSpanned(const Replays& replays) {
  using enum RunReport::Best;
  RunReport::Section section{"topology",
                             "Switches spanned by a job of several nodes",
                             {{"policy", "Policy"},
                              {"jobs", "Jobs", 0},
                              {"mean_leaves", "Leaves", 2, "", kLowest},
                              {"mean_spines", "Spines", 2, "", kLowest}}};
  for (const auto& [policy, result] : replays) {
    Sample leaves;
    Sample spines;
    for (const ReplayResult::Job& job : result.jobs) {
      if (!job.ended || job.leaves == 0) continue;
      leaves.Add(job.leaves);
      spines.Add(job.spines);
    }
    if (leaves.count() > 0) section.rows.push_back({{policy}, {leaves.count(), leaves.Mean(), spines.Mean()}});
  }
  return section;
}

RunReport::Section CostOfFaults(const Trace& trace, const Replays& replays) {
  using enum RunReport::Best;
  RunReport::Section section{"faults",
                             "What faults cost",
                             {{"policy", "Policy"},
                              {"lost_gpu_hours", "Lost GPU h", 1, "", kLowest},
                              {"stalled_gpu_hours", "Stalled GPU h", 1,
                               "the GPUs of failed jobs, times the hours until they ran again", kLowest},
                              {"idled_gpu_hours", "Idled GPU h", 1, "kept unused for the new pods of failed jobs"}}};
  if (trace.faults.empty()) return section;
  for (const auto& [policy, result] : replays)
    section.rows.push_back({{policy}, {result.lost_gpu_hours, result.stalled_gpu_hours, result.kept_gpu_hours}});
  return section;
}

RunReport::Section EstimateErrors(const Trace& trace, const Replays& replays) {
  RunReport::Section section{
      "estimates",
      "Estimates of when a job will start, made as it arrives",
      {{"policy", "Policy"},
       {"jobs", "Jobs", 0},
       {"estimated", "Estimated", 0},
       HoursColumn("median_wait_hours", "Median wait"),
       HoursColumn("median_error_hours", "Median error"),
       HoursColumn("p90_error_hours", "P90 error"),
       {"in_range_percent", "In range %", 0, "started between the soonest and the latest estimate"}}};
  for (const auto& [policy, result] : replays) {
    Sample waits;
    Sample errors;
    double in_range = 0;
    for (size_t i = 0; i < result.jobs.size(); ++i) {
      const ReplayResult::Job& job = result.jobs[i];
      if (!job.estimate || !job.started) continue;
      waits.Add(InHours(*job.started - trace.jobs[i].submitted));
      const auto& [soonest, likely, latest] = *job.estimate;
      if (!likely) continue;
      errors.Add(std::abs(InHours(*likely - *job.started)));
      const auto [from, to] = std::minmax({soonest.value_or(*likely), *likely, latest.value_or(*likely)});
      in_range += from <= *job.started && *job.started <= to ? 1 : 0;
    }
    if (waits.count() == 0) continue;
    section.rows.push_back({{policy},
                            {waits.count(), errors.count(), waits.Percentile(50), errors.Percentile(50),
                             errors.Percentile(90), errors.count() > 0 ? 100 * in_range / errors.count() : kNoFigure}});
  }
  return section;
}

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

std::vector<RunReport::UnfinishedJob> UnfinishedJobs(const Trace& trace, const Replays& replays) {
  std::vector<RunReport::UnfinishedJob> jobs;
  for (const auto& [policy, result] : replays) {
    for (const auto& [index, reason] : result.unfinished) {
      const TraceJob& job = trace.jobs[index];
      jobs.push_back({job.name, std::string(QueueOfJob(job)), job.gpu_count(), reason, policy});
    }
  }
  return jobs;
}

// Counts those that began before the longest replay was over, and notes the rest.
size_t CountFaults(const Trace& trace, const Replays& replays, std::vector<std::string>& notes) {
  const Duration end = EndOfReplays(replays);
  size_t inside = 0;
  size_t later = 0;
  for (const NodeFault& fault : trace.faults) {
    if (fault.begins) ++(fault.at <= end ? inside : later);
  }
  if (later > 0) {
    notes.push_back(fmt::format("on {}, the replay is over after {}, which leaves out {} of the {}",
                                CountOf(trace.nodes.size(), "node"), HoursInWords(InHours(end)), later,
                                CountOf(inside + later, "fault")));
  }
  return inside;
}

}  // namespace

RunReport CompareReplays(Trace trace, const Comparison& comparison, const RunProgress& progress) {
  if (const double factor = comparison.declared_factor; factor > 0) {
    for (TraceJob& job : trace.jobs) job.declared = std::chrono::ceil<Duration>(job.duration * factor);
  }
  RunReport report = StartReport(trace, comparison);
  Replays replays;
  for (const TracePolicy& policy : comparison.policies) {
    ReplayResult result = Replay(trace, policy, comparison.settings,
                                 {comparison.checkpoint_interval, comparison.restart_delay, comparison.estimate_every},
                                 PartOfRuns(progress, replays.size(), comparison.policies.size()));
    Outcome outcome = std::exchange(result.outcome, {});
    if (replays.empty()) report.outcome = std::move(outcome);
    replays.push_back({policy.name, std::move(result)});
  }

  const std::optional<Duration> delay = comparison.settings.holds.starvation_delay;
  report.subject =
      fmt::format("{} on {}, replayed by their times", CountOf(trace.jobs.size(), "job"), ClusterInWords(trace));
  report.parameters.insert(report.parameters.end(),
                           {{"declared_factor", fmt::to_string(comparison.declared_factor)},
                            {"faults", fmt::to_string(CountFaults(trace, replays, report.provenance.notes))},
                            {"checkpoint_interval", FormatDuration(comparison.checkpoint_interval), true},
                            {"starvation_delay", delay ? FormatDuration(*delay) : "never", true}});
  report.sections = {ReplaySummary(replays),   WaitsBySize(trace, replays),  WaitsByQueue(trace, replays),
                     SwitchesSpanned(replays), CostOfFaults(trace, replays), EstimateErrors(trace, replays)};
  std::erase_if(report.sections, [](const RunReport::Section& section) { return section.rows.empty(); });
  report.charts = ReplayCharts(trace, replays);
  report.unfinished = UnfinishedJobs(trace, replays);
  report.jobs = JobTimes(trace, replays.front().result);
  report.answer = AnswerOf(report);
  return report;
}

}  // namespace muster
