#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "simulator/report/best.h"
#include "simulator/report/html_parts.h"
#include "simulator/report/unfinished.h"

namespace muster {
namespace {

// On a phone, where a row becomes a card, each cell repeats its heading.
std::string CellAsHtml(std::string_view heading, std::string_view classes, std::string_view content) {
  return fmt::format(R"(<td class="{}" data-title="{}">{}</td>)", classes, AsHtmlText(heading), content);
}

std::string HeadingAsHtml(std::string_view heading, std::string_view classes = "") {
  return fmt::format(R"(<th scope="col" class="{}">{}</th>)", classes, AsHtmlText(heading));
}

class HtmlTable {
 public:
  // With `nodes`, it has only the rows of that size.
  HtmlTable(const RunReport& report, const RunReport::Section& section, std::string_view nodes = "")
      : report_(report), section_(section), labels_(section.rows.front().labels.size()) {
    for (const RunReport::Row& row : section.rows) {
      if (nodes.empty() || section.Label(row, "nodes") == nodes) rows_.push_back(&row);
    }
    for (size_t i = 0; i < section.columns.size(); ++i) {
      if (nodes.empty() || section.columns[i].key != "nodes") order_.push_back(i);
    }
    std::ranges::stable_partition(order_, [&](size_t i) { return section.columns[i].key == section.group; });
    FindBest();
  }

  std::string Html() const {
    std::string html = R"(<table class="data figures"><thead><tr>)";
    for (size_t i : order_) html += HeadingAsHtml(section_.columns[i].heading, i < labels_ ? "" : "number");
    html += "</tr></thead>\n";
    for (const ReportRows& group : Groups()) {
      html += "<tbody>";
      for (const RunReport::Row* row : group) html += RowAsHtml(*row, row != group.front());
      html += "</tbody>\n";
    }
    return html + "</table>\n" + Key();
  }

 private:
  // Policies compete on each size. If there is only one policy, the sizes compete.
  void FindBest() {
    const bool by_size = report_.policies.size() == 1;
    std::map<std::vector<std::string>, ReportRows> contests;
    for (const RunReport::Row* row : rows_) {
      std::vector<std::string> shared;
      for (size_t i = 0; i < labels_; ++i) {
        if (section_.columns[i].key != (by_size ? "nodes" : "policy")) shared.push_back(row->labels[i]);
      }
      contests[shared].push_back(row);
    }
    for (size_t i = labels_; i < section_.columns.size(); ++i) {
      const RunReport::Column& column = section_.columns[i];
      if (column.best == RunReport::Best::kNone || (by_size && !column.ranks_sizes)) continue;
      for (const auto& [shared, rivals] : contests) {
        const ReportRows winners = BestRows(section_, column, OfRunsThatFinishMost(rivals));
        if (winners.size() == rivals.size()) continue;
        for (const RunReport::Row* row : winners) best_.emplace(row, i);
      }
    }
  }

  // A team's wait is shortened by another team's jobs being left out, too.
  ReportRows OfRunsThatFinishMost(ReportRows rows) const {
    const RunReport::Section& summary = report_.sections.front();
    const auto unfinished = [&](const RunReport::Row* row) {
      const auto run = std::ranges::find_if(summary.rows, [&](const RunReport::Row& each) {
        return summary.Label(each, "nodes") == section_.Label(*row, "nodes") &&
               summary.Label(each, "policy") == section_.Label(*row, "policy");
      });
      return summary.Figure(*run, "unfinished");
    };
    const double fewest = unfinished(std::ranges::min(rows, {}, unfinished));
    std::erase_if(rows, [&](const RunReport::Row* row) { return unfinished(row) > fewest; });
    return rows;
  }

  // In the order of their first rows.
  std::vector<ReportRows> Groups() const {
    std::vector<ReportRows> groups;
    std::map<std::string_view, size_t> places;
    for (const RunReport::Row* row : rows_) {
      const auto [place, is_new] = places.emplace(section_.Label(*row, section_.group), groups.size());
      if (is_new) groups.emplace_back();
      groups[place->second].push_back(row);
    }
    return groups;
  }

  std::string RowAsHtml(const RunReport::Row& row, bool continues_group) const {
    std::string html = "<tr>";
    for (size_t i : order_) html += i < labels_ ? LabelCell(row, i, continues_group) : FigureCell(row, i);
    return html + "</tr>\n";
  }

  std::string LabelCell(const RunReport::Row& row, size_t index, bool continues_group) const {
    const RunReport::Column& column = section_.columns[index];
    const std::string text = AsHtmlText(row.labels[index]);
    if (column.key == "policy") {
      const size_t colour = std::ranges::find(report_.policies, row.labels[index], &RunReport::Policy::name)->colour;
      return CellAsHtml(column.heading, "label policy", fmt::format(R"(<i data-colour="{}"></i>{})", colour, text));
    }
    if (column.key != section_.group) return CellAsHtml(column.heading, "label", text);
    return CellAsHtml(column.heading, continues_group ? "label group repeated" : "label group", text);
  }

  std::string FigureCell(const RunReport::Row& row, size_t index) const {
    const RunReport::Column& column = section_.columns[index];
    const double figure = row.figures[index - labels_];
    const std::string text = AsHtmlText(FigureInWords(column, figure));
    if (column.key == "unfinished" && figure > 0)
      return CellAsHtml(column.heading, "number", fmt::format(R"(<b class="bad">{}</b>)", text));
    const bool best = best_.contains({&row, index});
    return CellAsHtml(column.heading, "number", best ? fmt::format(R"(<mark title="Best">{}</mark>)", text) : text);
  }

  std::string Key() const {
    std::string html;
    if (!best_.empty()) {
      html =
          fmt::format("<li><mark>Best</mark> of the {}{}</li>\n",
                      report_.policies.size() == 1 ? "sizes"
                      : report_.sizes.empty()      ? "policies"
                                                   : "policies on that size",
                      report_.is_fill || report_.unfinished.empty() ? "" : ", among those that finish the most jobs");
    }
    for (const RunReport::Column& column : section_.columns) {
      if (column.meaning.empty()) continue;
      html += fmt::format("<li><b>{}:</b> {}</li>\n", AsHtmlText(column.heading), AsHtmlText(column.meaning));
    }
    return html.empty() ? "" : fmt::format("<ul class=\"key\">{}</ul>\n", html);
  }

  const RunReport& report_;
  const RunReport::Section& section_;
  const size_t labels_;
  ReportRows rows_;
  std::vector<size_t> order_;  // Of the columns: the group's comes first.
  std::set<std::pair<const RunReport::Row*, size_t>> best_;
};

std::string NamesAsHtml(std::span<const std::string> names) {
  constexpr size_t kMostUnfolded = 12;
  const auto list = [](std::span<const std::string> part) { return AsHtmlText(fmt::to_string(fmt::join(part, ", "))); };
  if (names.size() <= kMostUnfolded) return list(names);
  return fmt::format("<details><summary>{} jobs</summary>{}</details>", names.size(), list(names));
}

}  // namespace

std::string SectionAsHtml(const RunReport& report, const RunReport::Section& section) {
  const std::string remark =
      section.remark.empty() ? "" : fmt::format(R"(<p class="faint">{}</p>)", AsHtmlText(section.remark));
  // Groups, sizes and policies together are more than one table can show clearly.
  const bool split = !report.sizes.empty() && report.policies.size() > 1 && section.rows.front().labels.size() > 2;
  const auto table_of_size = [&](size_t nodes) { return HtmlTable(report, section, fmt::to_string(nodes)).Html(); };
  return fmt::format("<section class=\"card\" id=\"{}\"><h2>{}</h2>{}\n{}</section>\n", section.key,
                     AsHtmlText(section.title), remark,
                     split ? SizesAsHtml(report, table_of_size) : HtmlTable(report, section).Html());
}

std::string UnfinishedAsHtml(const RunReport& report) {
  if (report.unfinished.empty()) return "";
  std::string rows;
  for (const UnfinishedGroup& group : GroupUnfinished(report)) {
    rows += fmt::format("<tr>{}{}{}{}{}</tr>\n", CellAsHtml("Jobs", "names", NamesAsHtml(group.names)),
                        report.is_fill ? "" : CellAsHtml("Queue", "queue", AsHtmlText(group.queue)),
                        CellAsHtml("GPUs", "number", group.gpus), CellAsHtml("Where", "runs", AsHtmlText(group.runs)),
                        CellAsHtml("Why", "reason", AsHtmlText(group.reason)));
  }
  return fmt::format(
      "<section class=\"card\" id=\"unfinished\"><h2>{}</h2><p class=\"faint\">{}</p>\n"
      "<table class=\"data\"><thead><tr>{}{}{}{}{}</tr></thead>\n<tbody>{}</tbody></table></section>\n",
      UnfinishedTitle(report),
      report.is_fill ? "Each job is offered once. With several seeds, these are the jobs of the first."
                     : "No wait in this report includes them, so a run that leaves them out looks better than it is.",
      HeadingAsHtml("Jobs"), report.is_fill ? "" : HeadingAsHtml("Queue"), HeadingAsHtml("GPUs", "number"),
      HeadingAsHtml("Where"), HeadingAsHtml("Why"), rows);
}

}  // namespace muster
