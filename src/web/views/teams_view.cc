#include "web/views/teams_view.h"

#include <algorithm>
#include <boost/json/value.hpp>
#include <chrono>
#include <numeric>
#include <span>
#include <utility>

#include "engine/explain/inspector.h"
#include "web/filter.h"
#include "web/view_json.h"
#include "web/views/natural_order.h"

namespace muster {
namespace {

using DailyHours = std::pair<std::string, std::vector<double>>;

// The largest first. Those that a chart has no colours for are summed.
boost::json::array UsageAsJson(std::span<const DayOfUsage* const> days,
                               std::map<std::string, double> DayOfUsage::* names, const TextFilter& filter) {
  constexpr size_t kMostSeries = 10;
  std::map<std::string, std::vector<double>> by_name;
  for (size_t i = 0; i < days.size(); ++i) {
    if (!days[i]) continue;
    for (const auto& [name, hours] : days[i]->*names) {
      if (filter.Matches(name)) by_name.try_emplace(name, days.size()).first->second[i] = hours;
    }
  }
  std::vector<DailyHours> series(by_name.begin(), by_name.end());
  SortByKey(series,
            [](const DailyHours& each) { return -std::accumulate(each.second.begin(), each.second.end(), 0.0); });
  if (series.size() > kMostSeries + 1) {
    DailyHours& rest = series[kMostSeries];
    rest.first = std::to_string(series.size() - kMostSeries) + " others";
    for (const DailyHours& each : std::span(series).subspan(kMostSeries + 1))
      std::ranges::transform(rest.second, each.second, rest.second.begin(), std::plus());
    series.resize(kMostSeries + 1);
  }
  boost::json::array items;
  for (const auto& [name, hours] : series) {
    boost::json::object& item = items.emplace_back(boost::json::object()).get_object();
    item["name"] = name;
    item["gpuHours"] = boost::json::array(hours.begin(), hours.end());
  }
  return items;
}

}  // namespace

TeamsView::TeamsView(const Sight& sight)
    : today_(DayOf(sight.status.known_at)),
      gpu_resources_(sight.inspector.GpuResources()),
      queues_(sight.inspector.Queues()),
      usage_(sight.notes.Usage()) {}

void TeamsView::Arrange() {
  std::erase_if(gpu_resources_, [this](const std::string& name) {
    return std::ranges::none_of(queues_, [&](const QueueView& queue) { return queue.resources.contains(name); });
  });
}

boost::json::object TeamsView::Page(const Query& query) const {
  const TextFilter filter(query.Text("filter"));
  boost::json::object json;
  json["gpuResources"] = TextsAsJson(gpu_resources_);
  boost::json::array queues;
  for (const QueueView& queue : queues_) {
    if (filter.MatchesAny(
            {queue.name, queue.parent, queue.closed ? "closed" : "", queue.problem.empty() ? "" : "invalid"}))
      queues.emplace_back(ViewAsJson(queue));
  }
  json["queues"] = std::move(queues);

  // Nothing is known of the days before the first record, which is not the same as no use.
  const std::chrono::days span(query.Count("days", 30, ClusterNotes::kUsageKept.count()) - 1);
  const Day first = usage_.empty() ? today_ : std::clamp(usage_.begin()->first, today_ - span, today_);
  std::vector<const DayOfUsage*> days;
  boost::json::array dates;
  for (Day day = first; day <= today_; day += std::chrono::days(1)) {
    const auto found = usage_.find(day);
    days.push_back(found == usage_.end() ? nullptr : &found->second);
    dates.emplace_back(FormatDay(day));
  }
  json["days"] = std::move(dates);
  json["byQueue"] = UsageAsJson(days, &DayOfUsage::queues, filter);
  json["byUser"] = UsageAsJson(days, &DayOfUsage::users, filter);
  return json;
}

}  // namespace muster
