#include "simulator/traces/replay_charts.h"

#include <fmt/format.h>

#include <algorithm>

#include "simulator/traces/job_sizes.h"
#include "simulator/traces/sample.h"

namespace muster {
namespace {

double InSeconds(Duration span) { return std::chrono::duration<double>(span).count(); }

// A round length of time that cuts the replay into enough parts to zoom in on.
Duration ChartStep(Duration end) {
  constexpr int kMostParts = 720;
  for (int seconds : {1, 5, 15, 60, 300, 900, 1800, 3600, 2 * 3600, 6 * 3600, 12 * 3600}) {
    if (end <= kMostParts * std::chrono::seconds(seconds)) return std::chrono::seconds(seconds);
  }
  return std::chrono::ceil<std::chrono::days>(end / kMostParts);
}

RunReport::Chart PlotOverTime(RunReport::Chart chart, int64_t Occupancy::* amount, const Trace& trace,
                              const std::vector<PolicyReplay>& replays) {
  const Duration end = EndOfReplays(replays);
  if (end == Duration{0} || trace.gpu_milli() == 0) return chart;
  const Duration step = ChartStep(end);
  const double origin = trace.start ? InSeconds(trace.start->time_since_epoch()) : 0;
  for (Duration at{}; at < end; at += step) chart.x.push_back(origin + InSeconds(at));
  chart.x.push_back(origin + InSeconds(end));
  chart.x_unit = trace.start ? RunReport::Unit::kDate : RunReport::Unit::kDuration;
  chart.explanation += fmt::format(" Each value is the mean over {}. {}", HoursInWords(InHours(step)),
                                   trace.start ? "Times are in UTC." : "Time counts from the first job's arrival.");
  const double scale =
      chart.y_unit == RunReport::Unit::kPercent ? 100.0 * kWholeGpu / static_cast<double>(trace.gpu_milli()) : 1;
  for (const auto& [policy, result] : replays) {
    std::vector<double> values = MeanGpus(result.occupancy, amount, step, end);
    for (double& value : values) value *= scale;
    values.push_back(values.back());  // The last step is drawn up to the end.
    chart.series.push_back({policy, std::move(values)});
  }
  return chart;
}

RunReport::Chart PlotWaits(std::string title, size_t least_size_class, const Trace& trace,
                           const std::vector<PolicyReplay>& replays) {
  RunReport::Chart chart{std::move(title), "From the shortest wait to the longest: 50% is the median.",
                         "None of them finished, so there is no wait to show.", RunReport::Unit::kPercent,
                         RunReport::Unit::kDuration};
  for (int percent = 1; percent <= 100; ++percent) chart.x.push_back(percent);
  for (const auto& [policy, result] : replays) {
    Sample waits;
    for (size_t i = 0; i < trace.jobs.size(); ++i) {
      if (result.jobs[i].ended && SizeClassOf(trace.jobs[i]) >= least_size_class)
        waits.Add(InSeconds(result.jobs[i].waited));
    }
    if (waits.count() > 0) chart.empty = "None: those that finished did not wait.";
    RunReport::Series& series = chart.series.emplace_back(RunReport::Series{policy});
    for (size_t percent = 1; percent <= 100; ++percent) series.values.push_back(waits.Percentile(percent));
  }
  return chart;
}

}  // namespace

Duration EndOfReplays(const std::vector<PolicyReplay>& replays) {
  Duration end{};
  for (const PolicyReplay& replay : replays) end = std::max(end, replay.result.last_event);
  return end;
}

std::vector<RunReport::Chart> ReplayCharts(const Trace& trace, const std::vector<PolicyReplay>& replays) {
  using enum RunReport::Unit;
  std::vector<RunReport::Chart> charts = {
      PlotOverTime({"GPUs allocated", "As a share of the cluster.", "None: no job used a GPU for any time.", kDuration,
                    kPercent},
                   &Occupancy::allocated, trace, replays),
      PlotOverTime({"GPUs that jobs wait for", "The backlog, without the jobs that can never start.",
                    "None: no job that ran had to wait for a GPU.", kDuration, kGpus},
                   &Occupancy::waiting, trace, replays),
      PlotOverTime({"GPUs idle while jobs wait", "Free GPUs, up to as many as the waiting jobs ask for.",
                    "None: no GPU was free while a job waited for its turn.", kDuration, kGpus},
                   &Occupancy::idle, trace, replays),
      PlotWaits("Waits of all jobs", 0, trace, replays)};
  const auto [smallest, largest] = std::ranges::minmax_element(trace.jobs, {}, SizeClassOf);
  if (const size_t size = SizeClassOf(*largest); size > SizeClassOf(*smallest)) {
    const std::string_view gpus = kJobSizes[size];
    charts.push_back(PlotWaits(fmt::format("Waits of jobs with {} GPU{}", gpus, gpus.ends_with('1') ? "" : "s"), size,
                               trace, replays));
  }
  return charts;
}

}  // namespace muster
