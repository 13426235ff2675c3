#include "simulator/report/best.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace muster {

ReportRows RowsOf(const RunReport::Section& section) {
  ReportRows rows;
  rows.reserve(section.rows.size());
  for (const RunReport::Row& row : section.rows) rows.push_back(&row);
  return rows;
}

size_t NodesOf(const RunReport::Section& section, const RunReport::Row& row) {
  const std::string label(section.Label(row, "nodes"));
  return label.empty() ? 0 : std::stoul(label);
}

std::string FigureInWords(const RunReport::Column& column, double figure) {
  if (std::isnan(figure)) return "-";
  if (column.in_hours) return HoursInWords(figure);
  std::string digits = fmt::format("{:.{}f}", figure, column.decimals);
  for (size_t at = std::min(digits.find('.'), digits.size()); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

ReportRows MostFinished(const RunReport::Section& section, ReportRows rows) {
  const auto unfinished = [&](const RunReport::Row* row) { return section.Figure(*row, "unfinished"); };
  const double fewest = unfinished(std::ranges::min(rows, {}, unfinished));
  std::erase_if(rows, [&](const RunReport::Row* row) { return unfinished(row) > fewest; });
  return rows;
}

ReportRows BestRows(const RunReport::Section& section, const RunReport::Column& column, const ReportRows& rows) {
  const auto figure = [&](const RunReport::Row* row) { return section.Figure(*row, column.key); };
  ReportRows best = MostFinished(section, rows);
  std::erase_if(best, [&](const RunReport::Row* row) { return std::isnan(figure(row)); });
  if (best.empty()) return best;
  const auto [lowest, highest] = std::ranges::minmax(best, {}, figure);
  const std::string words = FigureInWords(column, figure(column.best == RunReport::Best::kHighest ? highest : lowest));
  std::erase_if(best, [&](const RunReport::Row* row) { return FigureInWords(column, figure(row)) != words; });
  return best;
}

}  // namespace muster
