#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "formats/table.h"
#include "report_script.h"
#include "report_style.h"
#include "simulator/report/best.h"
#include "simulator/report/html_parts.h"

namespace muster {
namespace {

// The content policy lets the page load nothing and send nothing.
constexpr std::string_view kReportPage = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Muster simulation: {subject}</title>
<style>{style}</style></head>
<body><main>
<header><h1>Muster simulation</h1>
<p id="answer">{answer}</p>
<p class="faint">{subject}.</p></header>
{sections}</main>
<script type="module">{script}</script>
</body></html>
)";

std::string ChartsOfSize(const RunReport& report, std::optional<size_t> nodes) {
  std::string html;
  for (const RunReport::Chart& chart : report.charts) {
    if (chart.nodes == nodes) html += ChartAsHtml(report, chart);
  }
  return fmt::format("<div class=\"plots\">\n{}</div>", html);
}

std::string ChartsAsHtml(const RunReport& report) {
  const std::string html = ChartsOfSize(report, std::nullopt) +
                           SizesAsHtml(report, [&](size_t nodes) { return ChartsOfSize(report, nodes); });
  return fmt::format(
      "<section class=\"card\" id=\"charts\"><h2>Charts</h2>\n"
      "<noscript><p class=\"warn\">The charts need JavaScript, which is switched off here.</p></noscript>\n"
      "{}</section>\n",
      html);
}

std::string SettingsAsHtml(const std::vector<RunReport::Setting>& settings) {
  std::string html;
  for (const auto& [name, value, instead_of] : settings) {
    html += fmt::format(
        "<li><code>{} <b>{}</b></code>{}</li>\n", AsHtmlText(name), AsHtmlText(value),
        instead_of.empty() ? "" : fmt::format(R"( <span class="faint">instead of {}</span>)", AsHtmlText(instead_of)));
  }
  return html;
}

std::string ProvenanceAsHtml(const RunReport& report) {
  const RunReport::Provenance& provenance = report.provenance;
  std::string facts;
  const auto add = [&facts](std::string_view name, std::string_view tag, std::string_view html) {
    if (!html.empty()) facts += fmt::format("<dt>{0}</dt><dd><{1}>{2}</{1}></dd>\n", name, tag, html);
  };
  std::string notes;
  for (const std::string& note : provenance.notes) notes += fmt::format("<li>{}</li>\n", AsHtmlText(note));
  add("Version", "span", AsHtmlText(provenance.version));
  add("Command", "code", AsHtmlText(provenance.command));
  add("Changed flags", "ul", SettingsAsHtml(provenance.flags));
  add("Config file", "ul", SettingsAsHtml(provenance.config));
  add("Parameters", "span", AsHtmlText(ParametersInWords(report.parameters)));
  add("Notes", "ul", notes);
  return fmt::format("<section class=\"card\" id=\"provenance\"><h2>How this was run</h2>\n<dl>{}</dl></section>\n",
                     facts);
}

}  // namespace

std::string AsHtmlText(std::string_view text) {
  std::string html;
  for (char c : Printable(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    html += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return html;
}

std::string SizesAsHtml(const RunReport& report, const std::function<std::string(size_t nodes)>& content) {
  if (report.sizes.empty()) return "";
  const RunReport::Section& summary = report.sections.front();
  size_t open = std::ranges::max(report.sizes);
  for (const RunReport::Row* run : MostFinished(summary, RowsOf(summary)))
    open = std::min(open, NodesOf(summary, *run));
  std::string html;
  for (const size_t nodes : report.sizes) {
    html += fmt::format("\n<details class=\"size\"{}><summary>On {} node{}</summary>{}</details>",
                        nodes == open ? " open" : "", nodes, nodes == 1 ? "" : "s", content(nodes));
  }
  return html;
}

std::string ReportAsHtml(const RunReport& report) {
  std::string sections = SectionAsHtml(report, report.sections.front());
  // A fill is meant to leave jobs over, whereas in a replay they put the figures in doubt.
  sections += report.is_fill ? ChartsAsHtml(report) + UnfinishedAsHtml(report)
                             : UnfinishedAsHtml(report) + ChartsAsHtml(report);
  for (const RunReport::Section& section : std::span(report.sections).subspan(1))
    sections += SectionAsHtml(report, section);
  sections += ProvenanceAsHtml(report);
  return fmt::format(kReportPage, fmt::arg("subject", AsHtmlText(report.subject)), fmt::arg("style", kReportStyle),
                     fmt::arg("answer", AsHtmlText(report.answer)), fmt::arg("sections", sections),
                     fmt::arg("script", kReportScript));
}

}  // namespace muster
