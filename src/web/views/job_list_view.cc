#include "web/views/job_list_view.h"

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <set>
#include <utility>

#include "engine/explain/inspector.h"
#include "web/view_json.h"

namespace muster {
namespace {

// The last is not apart from the others: it has the jobs that Muster has stopped at some time, whatever they do now.
constexpr auto kJobGroups = std::to_array<std::string_view>({"waiting", "running", "suspended", "gone", "evicted"});

std::string_view GroupOf(const GangView& gang) {
  const bool waits = gang.state == GangView::State::kWaiting || gang.waiting > 0 || gang.place > 0;
  return waits ? "waiting" : "running";
}

template <typename Value>
const Value* TakeByTitle(boost::unordered_flat_map<std::string_view, const Value*>& values, std::string_view title) {
  const auto found = values.find(title);
  return found == values.end() ? nullptr : std::exchange(found->second, nullptr);
}

}  // namespace

std::string LastStateOf(const JobStory& story) {
  for (auto event = story.events.rbegin(); event != story.events.rend() && event->kind != "Bound"; ++event) {
    if (event->stops) return event->kind == "Preempted" || event->kind == "Reclaimed" ? "preempted" : "evicted";
  }
  return story.ending.empty() ? "gone" : story.ending;
}

void PutFacts(boost::json::object& json, const JobFacts& facts) {
  if (facts.started < kNever) json["started"] = FormatTime(facts.started);
  if (facts.expected_end < kNever) json["expectedEnd"] = FormatTime(facts.expected_end);
  if (facts.has_claims) json["hasClaims"] = true;
}

JobListView::JobListView(const Sight& sight)
    : queues_(sight.inspector.Queues()),
      views_(sight.inspector.Jobs(Inspector::Detail::kEstimates)),
      facts_(sight.inspector.Facts()),
      suspended_(sight.notes.Suspended()),
      stories_(sight.journal.Stories([](const JobStory&) { return true; })) {}

void JobListView::Arrange() {
  boost::unordered_flat_map<std::string_view, const JobFacts*> facts;
  boost::unordered_flat_map<std::string_view, const JobStory*> stories;
  boost::unordered_flat_set<std::string_view> listed_workloads;
  for (const JobFacts& each : facts_) facts[each.identity.title] = &each;
  for (const auto& story : stories_) stories[story->title] = story.get();
  for (const JobView& view : views_) {
    const std::string& title = view.gang.title;
    rows_.push_back({title, GroupOf(view.gang), view.gang.queue, view.user, &view, TakeByTitle(facts, title), nullptr,
                     TakeByTitle(stories, title)});
    if (rows_.back().facts) listed_workloads.insert(rows_.back().facts->identity.workload);
  }
  for (const SuspendedJob& job : suspended_) {
    const std::string path(PathInTitle(job.title));
    if (!listed_workloads.contains(path))
      rows_.push_back(
          {job.title, "suspended", job.queue, job.user, nullptr, nullptr, &job, TakeByTitle(stories, "gang " + path)});
  }
  const auto first_gone = std::ssize(rows_);
  for (const auto& story : stories_) {
    if (stories.at(story->title))
      rows_.push_back(
          {.title = story->title, .group = "gone", .queue = story->queue, .user = story->user, .story = story.get()});
  }
  std::stable_sort(rows_.begin() + first_gone, rows_.end(),
                   [](const Row& a, const Row& b) { return a.story->events.back().at > b.story->events.back().at; });
}

bool JobListView::Matches(const Row& row, const TextFilter& filter) {
  if (filter.MatchesAny({row.title, row.queue, row.user, row.group})) return true;
  if (row.view && filter.MatchesAny({row.view->code, NameOf(row.view->gang.state)})) return true;
  if (row.facts && (filter.Matches(row.facts->identity.workload) || filter.MatchesAny(row.facts->pods))) return true;
  if (!row.story) return false;
  const JobEvent* stop = row.story->LastStop();
  if (!row.view && filter.Matches(LastStateOf(*row.story))) return true;
  if (stop && stop->kind == "Reclaimed" && filter.Matches("preempted")) return true;
  return filter.Matches(row.story->workload) || filter.MatchesAny(row.story->pods) ||
         (stop && filter.MatchesAny({stop->kind, stop->message}));
}

boost::json::object JobListView::AsJson(const Row& row) {
  boost::json::object json = row.view ? ViewAsJson(*row.view) : boost::json::object();
  json["job"] = row.title;
  PutText(json, "queue", std::string(row.queue));
  PutText(json, "user", std::string(row.user));
  if (row.facts) PutFacts(json, *row.facts);
  if (row.suspended) {
    json["state"] = "suspended";
    json["reason"] = row.suspended->reason;
    json["created"] = FormatTime(row.suspended->created);
  } else if (!row.view) {
    json["state"] = LastStateOf(*row.story);
    json["lastSeen"] = FormatTime(row.story->events.back().at);
  }
  if (const JobEvent* stop = row.story ? row.story->LastStop() : nullptr) {
    json["lastEviction"] = stop->message;
    json["lastEvicted"] = FormatTime(stop->at);
  }
  return json;
}

boost::json::object JobListView::Page(const Query& query) const {
  const TextFilter filter(query.Text("filter"));
  const std::string queue = query.Text("queue");
  const std::string state = query.Text("state");
  if (!state.empty() && std::ranges::count(kJobGroups, state) == 0)
    throw BadQuery("state: expected waiting, running, suspended, gone or evicted, found \"" + state + '"');
  std::set<std::string_view> queues = {queue};
  for (const QueueView& each : queues_) {
    if (queues.contains(each.parent)) queues.insert(each.name);
  }
  std::map<std::string_view, size_t> counts;
  std::vector<const Row*> rows;
  for (const Row& row : rows_) {
    if ((!queue.empty() && !queues.contains(row.queue)) || !Matches(row, filter)) continue;
    const bool evicted = row.story && row.story->was_stopped;
    ++counts[row.group];
    counts["evicted"] += evicted ? 1 : 0;
    if (state.empty() || state == row.group || (evicted && state == "evicted")) rows.push_back(&row);
  }
  boost::json::object json;
  boost::json::object& by_state = json["counts"].emplace_object();
  for (const std::string_view group : kJobGroups) by_state[group] = counts[group];
  query.PutPage(json, "jobs", rows, AsJson);
  return json;
}

std::optional<StartRange> JobListView::StartOf(const std::string& title) const {
  const auto found = std::ranges::find_if(views_, [&](const JobView& view) { return view.gang.title == title; });
  return found == views_.end() ? std::nullopt : found->start;
}

}  // namespace muster
