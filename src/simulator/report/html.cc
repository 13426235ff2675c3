#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "formats/table.h"
#include "simulator/report/report.h"

namespace muster {
namespace {

constexpr std::string_view kReportHead = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Muster simulation</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
section { overflow-x: auto }
h2 { font-size: 1.1rem; margin-top: 2rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #8884; text-align: left }
ul { padding-left: 1.2rem; font-size: .9rem; overflow-wrap: anywhere }
.figure { text-align: right }
svg { width: 100%; min-width: 36rem; font-size: 13px }
text { fill: currentColor }
line { stroke: #8884 }
polyline, path { fill: none; stroke-width: 2; stroke-linejoin: round }
</style></head><body>
<h1>Muster simulation</h1>
)";

std::string AsHtmlText(std::string_view text) {
  std::string html;
  for (char c : Printable(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    html += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return html;
}

std::string ListAsHtml(const std::vector<std::string>& items) {
  std::string html;
  for (const std::string& item : items) html += fmt::format("<li>{}</li>\n", AsHtmlText(item));
  return html.empty() ? "" : "<ul>" + html + "</ul>\n";
}

std::string SectionAsHtml(const RunReport::Section& section) {
  const size_t labels = section.rows.empty() ? 0 : section.rows[0].labels.size();
  const auto cell = [labels](std::string_view tag, size_t column, std::string_view text) {
    return fmt::format("<{0}{1}>{2}</{0}>", tag, column < labels ? "" : " class=\"figure\"", AsHtmlText(text));
  };
  std::string html = fmt::format("<section><h2>{}</h2><table>\n<tr>", AsHtmlText(section.title));
  for (size_t i = 0; i < section.columns.size(); ++i) html += cell("th", i, section.columns[i].heading);
  for (const RunReport::Row& row : section.rows) {
    html += "</tr>\n<tr>";
    const std::vector<std::string> cells = CellsOf(section, row);
    for (size_t i = 0; i < cells.size(); ++i) html += cell("td", i, cells[i]);
  }
  std::vector<std::string> meanings;
  for (const RunReport::Column& column : section.columns) {
    if (!column.meaning.empty()) meanings.push_back(column.heading + ": " + column.meaning);
  }
  return fmt::format("{}</tr>\n</table>{}</section>\n", html, ListAsHtml(meanings));
}

// From 0 to a round number, along a stretch of the picture.
struct ChartAxis {
  ChartAxis(double most, double first_pixel, double last_pixel) : from(first_pixel), to(last_pixel) {
    constexpr int kMostTicks = 8;
    for (int i = 0; step * kMostTicks < most; ++i) step *= i % 3 == 1 ? 2.5 : 2;
    ticks = std::max(static_cast<int>(std::ceil(most / step - 1e-9)), 1);
  }
  double Pixel(double value) const { return from + (to - from) * value / (step * ticks); }

  double from;
  double to;
  double step = 0.001;
  int ticks = 1;
};

std::string GridAsSvg(const RunReport::Chart& chart, const ChartAxis& x, const ChartAxis& y) {
  std::string svg;
  for (int i = 0; i <= x.ticks; ++i) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:g}</text>)", x.Pixel(i * x.step), y.from + 18,
                       i * x.step);
  }
  for (int i = 0; i <= y.ticks; ++i) {
    svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)"
                       R"(<text x="{0}" dx="-8" y="{2:.1f}" dy="4" text-anchor="end">{3:g}</text>)",
                       x.from, x.to, y.Pixel(i * y.step), i * y.step);
  }
  return svg + fmt::format(R"svg(<text x="{}" y="{}" text-anchor="middle">{}</text>)svg"
                           R"svg(<text transform="translate(14 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
                           (x.from + x.to) / 2, y.from + 40, AsHtmlText(chart.x_label), (y.from + y.to) / 2,
                           AsHtmlText(chart.y_label));
}

std::string ChartAsHtml(const RunReport::Chart& chart) {
  // Okabe and Ito's colours, which stay apart for the colour-blind.
  constexpr std::string_view kColours[] = {"#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"};
  // Ever shorter dashes are drawn on top, so that lines which coincide all show.
  constexpr std::string_view kDashes[] = {"none", "19 5", "12 7", "8 9", "4 7", "2 5"};
  double most_x = 0;
  double most_y = 0;
  for (const RunReport::Series& series : chart.series) {
    for (const auto& [x, y] : series.points) {
      most_x = std::max(most_x, x);
      most_y = std::max(most_y, y);
    }
  }
  const ChartAxis x(most_x, 64, 780);
  const ChartAxis y(most_y, 300, 10);
  std::string svg = GridAsSvg(chart, x, y);
  for (size_t i = 0; i < chart.series.size(); ++i) {
    std::string points;
    for (const auto& [at, value] : chart.series[i].points)
      points += fmt::format("{:.1f},{:.1f} ", x.Pixel(at), y.Pixel(value));
    svg += fmt::format(
        "\n"
        R"(<g stroke="{0}" stroke-dasharray="{4}"><polyline points="{1}"><title>{2}</title></polyline>)"
        R"(<path d="M792 {3}h40"/></g><text x="838" y="{3}" dy="4">{2}</text>)",
        kColours[i % std::size(kColours)], points, AsHtmlText(chart.series[i].name), 20 + 22 * i,
        kDashes[i % std::size(kDashes)]);
  }
  return fmt::format(
      R"(<section><h2>{0}</h2><svg viewBox="0 0 900 350" role="img" aria-label="{0}">{1}</svg></section>)"
      "\n",
      AsHtmlText(chart.title), svg);
}

}  // namespace

std::string ReportAsHtml(const RunReport& report) {
  std::string html = fmt::format("{}<p>{}</p>\n", kReportHead, AsHtmlText(report.subject));
  std::vector<std::string> facts = {ParametersInWords(report.parameters)};
  for (const RunReport::Parameter& source : report.sources) facts.push_back(ParametersInWords({source}));
  for (const std::string& note : report.notes) facts.push_back("note: " + note);
  html += ListAsHtml(facts);
  for (size_t i = 0; i < report.sections.size(); ++i) {
    html += SectionAsHtml(report.sections[i]);
    if (i > 0) continue;
    for (const RunReport::Chart& chart : report.charts) html += ChartAsHtml(chart);
  }
  return html + "</body></html>\n";
}

}  // namespace muster
