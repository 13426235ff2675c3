#include "simulator/report/report.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json.hpp>
#include <cmath>

#include "formats/table.h"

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

}  // namespace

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

std::string ReportAsTables(const RunReport& report) {
  std::string text = fmt::format("{}\n{}\n", Printable(report.subject), ParametersInWords(report.parameters));
  for (const RunReport::Section& section : report.sections) {
    std::vector<std::string> headings;
    headings.reserve(section.columns.size());
    for (const RunReport::Column& column : section.columns) headings.push_back(boost::to_upper_copy(column.heading));
    Table table(std::move(headings));
    for (const RunReport::Row& row : section.rows) table.Add(CellsOf(section, row));
    text += fmt::format("\n{}\n{}", section.title, table.Text());
    for (const RunReport::Column& column : section.columns) {
      if (!column.meaning.empty()) text += fmt::format("  {}: {}\n", column.heading, column.meaning);
    }
  }
  return text;
}

std::string ReportAsJson(const RunReport& report) {
  std::string sections =
      fmt::format(R"("subject":{},"parameters":{},"placements_policy":{},)", AsJsonText(report.subject),
                  ParametersAsJson(report.parameters), AsJsonText(report.first_policy));
  if (report.first_nodes) sections += fmt::format(R"("placements_nodes":{},)", *report.first_nodes);
  for (const RunReport::Section& section : report.sections) sections += SectionAsJson(section);
  if (report.jobs) sections += SectionAsJson(*report.jobs);
  return OutcomeAsJson(report.outcome).insert(1, sections);
}

}  // namespace muster
