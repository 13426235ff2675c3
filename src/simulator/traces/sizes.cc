#include "simulator/traces/sizes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "simulator/traces/notes.h"

namespace muster {
namespace {

// Puts the reports of single sizes together.
class SizeReports {
 public:
  void Add(size_t nodes, int64_t gpus, RunReport report) {
    const std::string label = fmt::to_string(nodes);
    TakeParameters(label, gpus, report.parameters);
    PlotAgainstSize(nodes, report.sections.front());
    for (RunReport::Section& section : report.sections) AddRows(label, std::move(section));
    for (RunReport::Chart& chart : report.charts) {
      chart.title += ", on " + CountOf(nodes, "node");
      charts_of_sizes_.push_back(std::move(chart));
    }
    if (whole_.first_nodes) return;
    whole_.first_nodes = nodes;
    whole_.parameters = std::move(report.parameters);
    whole_.first_policy = std::move(report.first_policy);
    whole_.outcome = std::move(report.outcome);
    whole_.jobs = std::move(report.jobs);
  }

  RunReport Finish(std::string subject) && {
    whole_.subject = std::move(subject);
    whole_.sections.push_back(std::move(sizes_));
    for (RunReport::Chart& chart : whole_.charts) {
      for (RunReport::Series& series : chart.series) std::ranges::sort(series.points);
    }
    whole_.charts.insert(whole_.charts.end(), charts_of_sizes_.begin(), charts_of_sizes_.end());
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

  void PlotAgainstSize(size_t nodes, const RunReport::Section& summary) {
    constexpr std::string_view kPlotted[] = {"allocated_percent", "mean_wait_hours", "p95_wait_hours"};
    size_t charts = 0;
    for (size_t column = 1; column < summary.columns.size(); ++column) {
      if (std::ranges::count(kPlotted, summary.columns[column].key) == 0) continue;
      const std::string& heading = summary.columns[column].heading;
      if (charts == whole_.charts.size()) whole_.charts.push_back({heading + ", by size of cluster", "Nodes", heading});
      std::vector<RunReport::Series>& series = whole_.charts[charts++].series;
      series.resize(summary.rows.size());
      for (size_t i = 0; i < series.size(); ++i) {
        series[i].name = summary.rows[i].labels.front();
        const double figure = summary.rows[i].figures[column - 1];
        if (!std::isnan(figure)) series[i].points.emplace_back(nodes, figure);
      }
    }
  }

  void AddRows(const std::string& label, RunReport::Section section) {
    std::vector<RunReport::Row> rows = std::exchange(section.rows, {});
    auto joined = std::ranges::find(whole_.sections, section.key, &RunReport::Section::key);
    if (joined == whole_.sections.end()) {
      section.columns.insert(section.columns.begin(), NodesColumn());
      joined = whole_.sections.insert(joined, std::move(section));
    }
    for (RunReport::Row& row : rows) {
      row.labels.insert(row.labels.begin(), label);
      joined->rows.push_back(std::move(row));
    }
  }

  RunReport whole_;
  RunReport::Section sizes_{"sizes", "Sizes", {NodesColumn(), {"gpus", "GPUs", 0}}};
  std::vector<RunReport::Chart> charts_of_sizes_;
};

}  // namespace

RunReport CompareSizes(Trace trace, std::vector<TraceSize> sizes, const CompareOnTrace& compare,
                       const RunProgress& progress) {
  SizeReports reports;
  std::vector<size_t> counts;
  bool replayed = false;
  for (size_t i = 0; i < sizes.size(); ++i) {
    trace.nodes = std::move(sizes[i].nodes);
    trace.faults = std::move(sizes[i].faults);
    if (sizes.size() == 1) return compare(std::move(trace), progress);
    RunReport report = compare(
        trace, [&](double done) { progress((static_cast<double>(i) + done) / static_cast<double>(sizes.size())); });
    replayed = report.jobs.has_value();
    reports.Add(counts.emplace_back(trace.nodes.size()), trace.gpu_milli() / kWholeGpu, std::move(report));
  }
  return std::move(reports).Finish(fmt::format(
      "{}{} on {} and {} nodes with {} each, {}", replayed ? "" : "A list of ", CountOf(trace.jobs.size(), "job"),
      fmt::join(counts.begin(), counts.end() - 1, ", "), counts.back(), CountOf(trace.nodes.front().gpus, "GPU"),
      replayed ? "replayed by their times" : "offered one at a time"));
}

}  // namespace muster
