#include "simulator/report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json.hpp>
#include <cmath>
#include <span>

#include "formats/table.h"
#include "simulator/report/unfinished.h"

namespace muster {
namespace {

std::string AsJsonText(const std::string& text) { return boost::json::serialize(boost::json::string(text)); }

std::string ParametersAsJson(const std::vector<RunReport::Parameter>& parameters) {
  std::string json;
  for (const auto& [key, value, is_text] : parameters) {
    json += fmt::format("{}\"{}\":{}", json.empty() ? "" : ",", key, is_text ? AsJsonText(value) : value);
  }
  return '{' + json + '}';
}

// Boost.JSON would write 95.5 as 9.55E1, so the figures are spelled here.
std::string SectionAsJson(const RunReport::Section& section) {
  std::string json;
  for (const RunReport::Row& row : section.rows) {
    json += json.empty() ? "{" : ",{";
    const std::vector<std::string> cells = CellsOf(section, row);
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool is_text = i < row.labels.size() && !section.columns[i].is_number;
      const std::string figure = cells[i] == "-" ? "null" : cells[i];
      json += fmt::format("{}\"{}\":{}", i == 0 ? "" : ",", section.columns[i].key,
                          is_text ? AsJsonText(cells[i]) : figure);
    }
    json += '}';
  }
  return fmt::format("\"{}\":[{}],", section.key, json);
}

std::string UnfinishedAsJson(const std::vector<RunReport::UnfinishedJob>& jobs) {
  std::string json;
  for (const RunReport::UnfinishedJob& job : jobs) {
    json += fmt::format(R"({}{{{}"policy":{},"job":{},"queue":{},"gpus":{},"reason":{}}})", json.empty() ? "" : ",",
                        job.nodes ? fmt::format(R"("nodes":{},)", *job.nodes) : "", AsJsonText(job.policy),
                        AsJsonText(job.name), job.queue.empty() ? "null" : AsJsonText(job.queue), job.gpus,
                        AsJsonText(job.reason));
  }
  return fmt::format(R"("unfinished_jobs":[{}],)", json);
}

std::string HeadingWithUnit(const RunReport::Column& column) { return column.heading + (column.in_hours ? " h" : ""); }

std::string SectionAsTable(const RunReport::Section& section) {
  std::vector<std::string> headings;
  headings.reserve(section.columns.size());
  for (const RunReport::Column& column : section.columns)
    headings.push_back(boost::to_upper_copy(HeadingWithUnit(column)));
  Table table(std::move(headings));
  for (const RunReport::Row& row : section.rows) table.Add(CellsOf(section, row));
  std::string text = fmt::format("\n{}\n{}", section.title, table.Text());
  for (const RunReport::Column& column : section.columns) {
    if (!column.meaning.empty()) text += fmt::format("  {}: {}\n", HeadingWithUnit(column), column.meaning);
  }
  return text;
}

// A fill may leave thousands of jobs, which would push everything else off the screen.
std::string UnfinishedAsTable(const RunReport& report) {
  constexpr size_t kMostGroups = 10;
  constexpr size_t kMostNames = 3;
  const std::vector<UnfinishedGroup> groups = GroupUnfinished(report);
  if (groups.empty()) return "";
  Table table({"JOBS", "QUEUE", "GPUS", "WHERE", "WHY"});
  bool whole = groups.size() <= kMostGroups;
  for (const UnfinishedGroup& group : std::span(groups).first(std::min(groups.size(), kMostGroups))) {
    const size_t named = std::min(group.names.size(), kMostNames);
    std::string names = fmt::to_string(fmt::join(std::span(group.names).first(named), ", "));
    if (named < group.names.size()) names += fmt::format(" and {} more", group.names.size() - named);
    whole = whole && named == group.names.size();
    table.Add({names, group.queue.empty() ? "-" : group.queue, group.gpus, group.runs, group.reason});
  }
  return fmt::format("\n{}\n{}{}", UnfinishedTitle(report), table.Text(),
                     whole ? "" : "  To see them all, give --report or -o json.\n");
}

}  // namespace

std::string_view RunReport::Section::Label(const Row& row, std::string_view column_key) const {
  const size_t at = std::ranges::find(columns, column_key, &Column::key) - columns.begin();
  return at < row.labels.size() ? std::string_view(row.labels[at]) : "";
}

double RunReport::Section::Figure(const Row& row, std::string_view column_key) const {
  const size_t at = std::ranges::find(columns, column_key, &Column::key) - columns.begin();
  return at < columns.size() ? row.figures.at(at - row.labels.size()) : kNoFigure;
}

std::vector<std::string> CellsOf(const RunReport::Section& section, const RunReport::Row& row) {
  std::vector<std::string> cells = row.labels;
  for (double figure : row.figures) {
    cells.push_back(std::isnan(figure) ? "-" : fmt::format("{:.{}f}", figure, section.columns[cells.size()].decimals));
  }
  return cells;
}

std::string ParametersInWords(const std::vector<RunReport::Parameter>& parameters) {
  std::string words;
  for (const RunReport::Parameter& parameter : parameters) {
    words += fmt::format("{}{}: {}", words.empty() ? "" : ", ", boost::replace_all_copy(parameter.key, "_", " "),
                         parameter.value);
  }
  return words;
}

std::string HoursInWords(double hours) {
  const int64_t precision = hours >= 24 ? 3600 : hours >= 1 ? 60 : 1;
  const int64_t seconds = std::llround(hours * 3600 / static_cast<double>(precision)) * precision;
  if (seconds == 0) return hours > 0 ? "<1s" : "0s";
  const int64_t amounts[] = {seconds / 86'400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, 0};
  constexpr std::string_view kUnits = "dhms";
  size_t first = 0;
  while (amounts[first] == 0) ++first;
  const std::string words = fmt::format("{}{}", amounts[first], kUnits[first]);
  return amounts[first + 1] == 0 ? words : fmt::format("{} {}{}", words, amounts[first + 1], kUnits[first + 1]);
}

std::string ReportAsTables(const RunReport& report) {
  std::string text =
      fmt::format("{}\n{}\n\n{}\n", Printable(report.subject), ParametersInWords(report.parameters), report.answer);
  for (const RunReport::Section& section : report.sections) text += SectionAsTable(section);
  return text + UnfinishedAsTable(report);
}

std::string ReportAsJson(const RunReport& report) {
  std::string sections = fmt::format(R"("subject":{},"answer":{},"parameters":{},"placements_policy":{},)",
                                     AsJsonText(report.subject), AsJsonText(report.answer),
                                     ParametersAsJson(report.parameters), AsJsonText(report.policies.front().name));
  if (!report.sizes.empty()) sections += fmt::format(R"("placements_nodes":{},)", report.sizes.front());
  for (const RunReport::Section& section : report.sections) sections += SectionAsJson(section);
  sections += UnfinishedAsJson(report.unfinished);
  if (report.jobs) sections += SectionAsJson(*report.jobs);
  return OutcomeAsJson(report.outcome).insert(1, sections);
}

}  // namespace muster
