#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "simulator/report/html_parts.h"

namespace muster {
namespace {

// As report.js knows them.
std::string_view UnitName(RunReport::Unit unit) {
  constexpr std::string_view kNames[] = {"count", "percent", "duration", "date", "nodes", "gpus"};
  return kNames[static_cast<size_t>(unit)];
}

std::string ValuesAsJson(const std::vector<double>& values) {
  std::string json;
  for (double value : values) {
    if (!json.empty()) json += ',';
    json += std::isnan(value) ? "null" : fmt::to_string(std::round(value * 1000) / 1000);
  }
  return '[' + json + ']';
}

std::string ChartAsJson(const RunReport& report, const RunReport::Chart& chart) {
  std::string series;
  for (const RunReport::Series& each : chart.series) {
    const size_t colour = std::ranges::find(report.policies, each.policy, &RunReport::Policy::name)->colour;
    series += fmt::format(R"({}{{"policy":"{}","colour":{},"values":{}}})", series.empty() ? "" : ",", each.policy,
                          colour, ValuesAsJson(each.values));
  }
  return fmt::format(R"({{"xUnit":"{}","yUnit":"{}","x":{},"series":[{}]}})", UnitName(chart.x_unit),
                     UnitName(chart.y_unit), ValuesAsJson(chart.x), series);
}

}  // namespace

std::string ChartAsHtml(const RunReport& report, const RunReport::Chart& chart) {
  const bool drawn = std::ranges::any_of(chart.series, [](const RunReport::Series& series) {
    return std::ranges::any_of(series.values, [](double value) { return value > 0; });
  });
  const bool over_time = chart.x_unit == RunReport::Unit::kDate || chart.x_unit == RunReport::Unit::kDuration;
  return fmt::format("<div class=\"plot{}\"{}><h3>{}</h3><p class=\"faint\">{}</p></div>\n", over_time ? " wide" : "",
                     drawn ? fmt::format(R"( data-chart="{}")", AsHtmlText(ChartAsJson(report, chart))) : "",
                     AsHtmlText(chart.title), AsHtmlText(drawn ? chart.explanation : chart.empty));
}

}  // namespace muster
