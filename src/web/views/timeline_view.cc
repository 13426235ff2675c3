#include "web/views/timeline_view.h"

#include <array>
#include <boost/json/value.hpp>
#include <chrono>
#include <tuple>

#include "engine/explain/inspector.h"
#include "web/filter.h"
#include "web/view_json.h"
#include "web/views/natural_order.h"

namespace muster {
namespace {

std::string_view KindOf(const TimelineRow& row) {
  return std::array{"maintenance", "reservation", "hold", "running"}.at(static_cast<size_t>(row.kind));
}

boost::json::object TimelineRowAsJson(const TimelineRow& row) {
  boost::json::object json;
  json["rack"] = row.domain;
  json["kind"] = KindOf(row);
  json["title"] = row.title;
  json["note"] = row.note;
  PutText(json, "queue", row.queue);
  PutText(json, "problem", row.problem);
  PutNumber(json, "gpus", row.gpus);
  json["nodes"] = row.nodes.size();
  if (row.nodes.size() == 1) json["node"] = row.nodes[0];
  boost::json::array& times = json["times"].emplace_array();
  for (const Interval& time : row.times) {
    boost::json::object& item = times.emplace_back(boost::json::object()).get_object();
    item["start"] = FormatTime(time.start);
    if (time.end < kNever) item["end"] = FormatTime(time.end);
  }
  return json;
}

}  // namespace

// As far as the page's longest span.
TimelineView::TimelineView(const Sight& sight) : rows_(sight.inspector.Timeline(std::chrono::days(30))) {}

// Each rack reads down in the order of time: work as it ends, and then what comes after it.
void TimelineView::Arrange() {
  SortByKey(rows_, [](const TimelineRow& row) {
    const bool runs = row.kind == TimelineRow::Kind::kJob;
    return std::tuple(row.domain.empty(), NaturalKey(row.domain), !runs, runs ? row.times[0].end : row.times[0].start,
                      row.title);
  });
}

boost::json::object TimelineView::Page(const Query& query) const {
  const TextFilter filter(query.Text("filter"));
  std::vector<const TimelineRow*> rows;
  for (const TimelineRow& row : rows_) {
    if (filter.MatchesAny({row.domain, KindOf(row), row.title, row.queue, row.note}) || filter.MatchesAny(row.nodes))
      rows.push_back(&row);
  }
  boost::json::object json;
  query.PutPage(json, "rows", rows, TimelineRowAsJson);
  return json;
}

}  // namespace muster
