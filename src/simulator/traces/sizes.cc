#include "simulator/traces/sizes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "simulator/report/best.h"
#include "simulator/traces/answer.h"
#include "simulator/traces/comparison_parts.h"
#include "simulator/traces/notes.h"

namespace muster {
namespace {

// Plots a column of the summary for these runs, with a gap for any other.
RunReport::Chart PlotAgainstSize(RunReport::Chart chart, std::string_view key, const RunReport& report,
                                 const ReportRows& runs) {
  const RunReport::Section& summary = report.sections.front();
  chart.x_unit = RunReport::Unit::kNodes;
  for (const size_t nodes : report.sizes) chart.x.push_back(static_cast<double>(nodes));
  std::ranges::sort(chart.x);
  for (const RunReport::Policy& policy : report.policies)
    chart.series.push_back({policy.name, std::vector(chart.x.size(), kNoFigure)});
  for (const RunReport::Row* run : runs) {
    const auto series = std::ranges::find(chart.series, summary.Label(*run, "policy"), &RunReport::Series::policy);
    const auto size = std::ranges::find(chart.x, static_cast<double>(NodesOf(summary, *run)));
    series->values[size - chart.x.begin()] =
        summary.Figure(*run, key) * (chart.y_unit == RunReport::Unit::kDuration ? 3600 : 1);
  }
  return chart;
}

std::vector<RunReport::Chart> ChartsAgainstSize(const RunReport& report) {
  using enum RunReport::Unit;
  const RunReport::Section& summary = report.sections.front();
  const ReportRows all = RowsOf(summary);
  RunReport::Chart allocated = PlotAgainstSize(
      {"GPUs allocated, by size of cluster", report.is_fill ? "After the last job." : "On average over the replay.",
       "None: no job used a GPU on any size.", kNodes, kPercent},
      "allocated_percent", report, all);
  if (report.is_fill) {
    return {std::move(allocated),
            PlotAgainstSize({"Pods that did not fit, by size of cluster", "Each job is offered once.",
                             "None: every job was placed on every size."},
                            "pending", report, all)};
  }
  const ReportRows fair = MostFinished(summary, all);
  const auto waits = [&](std::string title, std::string_view key) {
    const bool some_finished = !std::isnan(summary.Figure(*fair.front(), key));
    return PlotAgainstSize(
        {std::move(title), fair == all ? "Of the jobs that finished." : "Runs that finish fewer jobs are left out.",
         some_finished ? "It is 0 in each run that finishes the most jobs." : "No job finished.", kNodes, kDuration},
        key, report, fair);
  };
  return {waits("Mean wait, by size of cluster", "mean_wait_hours"),
          waits("P95 wait, by size of cluster", "p95_wait_hours"), std::move(allocated),
          PlotAgainstSize({"Unfinished jobs, by size of cluster", "Jobs that could not run to their end.",
                           "None: every job finished on every size."},
                          "unfinished", report, all)};
}

// Puts the reports of single sizes together.
class SizeReports {
 public:
  void Add(size_t nodes, int64_t gpus, RunReport report) {
    const std::string label = fmt::to_string(nodes);
    TakeParameters(label, gpus, report.parameters);
    for (RunReport::Section& section : report.sections) AddRows(label, std::move(section));
    for (RunReport::Chart& chart : report.charts) whole_.charts.emplace_back(std::move(chart)).nodes = nodes;
    for (RunReport::UnfinishedJob& job : report.unfinished)
      whole_.unfinished.emplace_back(std::move(job)).nodes = nodes;
    for (std::string& note : report.provenance.notes) whole_.provenance.notes.push_back(std::move(note));
    whole_.sizes.push_back(nodes);
    if (whole_.sizes.size() > 1) return;
    whole_.is_fill = report.is_fill;
    whole_.parameters = std::move(report.parameters);
    whole_.policies = std::move(report.policies);
    whole_.outcome = std::move(report.outcome);
    whole_.jobs = std::move(report.jobs);
  }

  RunReport Finish(const Trace& trace) && {
    const std::vector<size_t>& counts = whole_.sizes;
    whole_.subject = fmt::format("{}{} on {} and {} nodes with {} each, {}", whole_.is_fill ? "A list of " : "",
                                 CountOf(trace.jobs.size(), "job"), fmt::join(counts.begin(), counts.end() - 1, ", "),
                                 counts.back(), CountOf(trace.nodes.front().gpus, "GPU"),
                                 whole_.is_fill ? "offered one at a time" : "replayed by their times");
    if (!whole_.is_fill) whole_.sections.front().title = "Sizes and policies";
    whole_.sections.push_back(std::move(sizes_));
    for (RunReport::Chart& chart : ChartsAgainstSize(whole_)) whole_.charts.push_back(std::move(chart));
    whole_.answer = AnswerOf(whole_);
    return std::move(whole_);
  }

 private:
  static RunReport::Column NodesColumn() { return {.key = "nodes", .heading = "Nodes", .is_number = true}; }

  // Those that depend on the size become columns.
  void TakeParameters(const std::string& label, int64_t gpus, std::vector<RunReport::Parameter>& parameters) {
    RunReport::Row& row = sizes_.rows.emplace_back(RunReport::Row{{label}, {static_cast<double>(gpus)}});
    for (const auto& [key, heading] : {std::pair("leaf_switches", "Leaf switches"), std::pair("faults", "Faults")}) {
      const auto parameter = std::ranges::find(parameters, key, &RunReport::Parameter::key);
      if (parameter == parameters.end()) continue;
      if (sizes_.rows.size() == 1) sizes_.columns.push_back({key, heading, 0});
      row.figures.push_back(std::stod(parameter->value));
      parameters.erase(parameter);
    }
  }

  void AddRows(const std::string& label, RunReport::Section section) {
    std::vector<RunReport::Row> rows = std::exchange(section.rows, {});
    auto joined = std::ranges::find(whole_.sections, section.key, &RunReport::Section::key);
    if (joined == whole_.sections.end()) {
      section.columns.insert(section.columns.begin(), NodesColumn());
      if (section.group.empty()) section.group = "nodes";
      joined = whole_.sections.insert(joined, std::move(section));
    }
    for (RunReport::Row& row : rows) {
      row.labels.insert(row.labels.begin(), label);
      joined->rows.push_back(std::move(row));
    }
  }

  RunReport whole_;
  RunReport::Section sizes_{"sizes", "Sizes", {NodesColumn(), {"gpus", "GPUs", 0}}};
};

}  // namespace

RunReport CompareSizes(Trace trace, std::vector<TraceSize> sizes, const CompareOnTrace& compare,
                       const RunProgress& progress) {
  SizeReports reports;
  for (size_t i = 0; i < sizes.size(); ++i) {
    trace.nodes = std::move(sizes[i].nodes);
    trace.faults = std::move(sizes[i].faults);
    if (sizes.size() == 1) return compare(std::move(trace), progress);
    reports.Add(trace.nodes.size(), trace.gpu_milli() / kWholeGpu,
                compare(trace, PartOfRuns(progress, i, sizes.size())));
  }
  return std::move(reports).Finish(trace);
}

}  // namespace muster
