#include "simulator/report/report.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json.hpp>
#include <cmath>

#include "formats/table.h"

namespace muster {
namespace {

// Boost.JSON would write 95.5 as 9.55E1, so the figures are spelled here.
std::string SectionAsJson(const RunReport::Section& section) {
  std::string json;
  for (const RunReport::Row& row : section.rows) {
    json += json.empty() ? "{" : ",{";
    const std::vector<std::string> cells = CellsOf(section, row);
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool is_label = i < row.labels.size();
      const std::string figure = cells[i] == "-" ? "null" : cells[i];
      json += fmt::format("{}\"{}\":{}", i == 0 ? "" : ",", section.columns[i].key,
                          is_label ? boost::json::serialize(boost::json::string(cells[i])) : figure);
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

std::string ReportAsTables(const RunReport& report) {
  std::string text = Printable(report.subject) + '\n';
  for (const RunReport::Section& section : report.sections) {
    std::vector<std::string> headings;
    headings.reserve(section.columns.size());
    for (const RunReport::Column& column : section.columns) headings.push_back(boost::to_upper_copy(column.heading));
    Table table(std::move(headings));
    for (const RunReport::Row& row : section.rows) table.Add(CellsOf(section, row));
    text += fmt::format("\n{}\n{}", section.title, table.Text());
  }
  return text;
}

std::string ReportAsJson(const RunReport& report) {
  std::string sections;
  for (const RunReport::Section& section : report.sections) sections += SectionAsJson(section);
  if (report.jobs) sections += SectionAsJson(*report.jobs);
  return OutcomeAsJson(report.outcome).insert(1, sections);
}

}  // namespace muster
