#include "web/views/job_page_view.h"

#include <algorithm>
#include <boost/json/value.hpp>
#include <utility>

#include "engine/explain/inspector.h"
#include "web/filter.h"
#include "web/view_json.h"
#include "web/views/job_list_view.h"
#include "web/views/natural_order.h"

namespace muster {
namespace {

constexpr size_t kMostCandidates = 100;

boost::json::object EventAsJson(const JobEvent& event) {
  boost::json::object json;
  json["time"] = FormatTime(event.at);
  json["kind"] = event.kind;
  PutText(json, "message", event.message);
  if (event.pods > 0) json["pods"] = event.pods;
  if (event.stops) json["stops"] = true;
  if (!event.nodes.empty()) json["nodes"] = TextsAsJson(event.nodes);
  return json;
}

boost::json::object PlaceAsJson(const PodPlace& place) {
  boost::json::object json;
  json["pod"] = place.pod;
  json["state"] = place.state;
  PutText(json, "node", place.node);
  PutText(json, "domain", place.domain);
  PutNumber(json, "gpus", place.gpus);
  json["devices"] = TextsAsJson(place.devices);
  return json;
}

// It is gone, or suspended.
JobIdentity IdentityWithoutPods(const std::optional<SuspendedJob>& suspended, const JobStory* story) {
  if (suspended) return {.queue = suspended->queue, .user = suspended->user};
  return {.workload = story->workload, .queue = story->queue, .user = story->user};
}

}  // namespace

JobPageView::JobPageView(const Sight& sight, const std::string& name) {
  const WantedJob wanted(name);
  const auto is_wanted = [&](std::string_view path) { return wanted.Names(path); };
  std::vector<JobFacts> live = sight.inspector.Facts(is_wanted);
  const auto stories = sight.journal.Stories([&](const JobStory& story) {
    return is_wanted(PathInTitle(story.title)) || is_wanted(story.workload) ||
           std::ranges::any_of(story.pods, is_wanted);
  });
  // Another scheduler's lone pod is in no gang.
  if (const size_t slash = wanted.path().find('/'); live.empty() && slash != std::string::npos) {
    const ObjectRef pod{"Pod", wanted.path().substr(0, slash), wanted.path().substr(slash + 1)};
    if (std::optional<JobIdentity> job = sight.inspector.Identify(pod)) live.push_back({std::move(*job)});
  }
  for (const JobFacts& facts : live) titles_.insert(facts.identity.title);
  for (const auto& story : stories) titles_.insert(story->title);
  const std::vector<SuspendedJob> suspended = sight.notes.Suspended();
  for (const SuspendedJob& job : suspended) {
    const std::string_view path = PathInTitle(job.title);
    const bool listed =
        std::ranges::any_of(live, [&](const JobFacts& facts) { return facts.identity.workload == path; }) ||
        std::ranges::any_of(stories, [&](const auto& story) { return story->workload == path; });
    if (is_wanted(path) && !listed) titles_.insert(job.title);
  }
  if (titles_.contains(name)) titles_ = {name};
  if (titles_.size() != 1) return;

  const std::string& title = *titles_.begin();
  for (const auto& story : stories) story_ = story->title == title ? story : story_;
  // It may have been found by a pod that it no longer has.
  if (live.empty()) live = sight.inspector.Facts([&](const std::string& path) { return path == PathInTitle(title); });
  for (JobFacts& facts : live) {
    if (facts.identity.title == title) facts_ = std::move(facts);
  }
  if (!story_) {
    for (auto& story : sight.journal.Stories([&](const JobStory& each) { return each.title == title; })) story_ = story;
  }
  const std::string workload = facts_ ? facts_->identity.workload : story_ ? story_->workload : "";
  for (const SuspendedJob& job : suspended) {
    if (job.title == title || PathInTitle(job.title) == workload) suspended_ = job;
  }
  if (!facts_) return;
  details_ = sight.inspector.Describe(facts_->identity.handle);
  places_ = sight.inspector.Places(facts_->identity.handle);
}

void JobPageView::Arrange() {
  SortByKey(places_, [](const PodPlace& place) { return NaturalKey(place.pod); });
  if (details_) details_->members.clear();
}

std::optional<std::string> JobPageView::InLineAs() const {
  return details_ && details_->gang.place > 0 ? std::optional(details_->gang.title) : std::nullopt;
}

boost::json::object JobPageView::Page(const Query& query) const {
  boost::json::object json = details_ ? ViewAsJson(*details_) : boost::json::object();
  if (titles_.size() != 1) {
    const auto shown = static_cast<ptrdiff_t>(std::min(titles_.size(), kMostCandidates));
    json["candidates"] = TextsAsJson({titles_.begin(), std::next(titles_.begin(), shown)});
    json["matches"] = titles_.size();
    return json;
  }
  const JobIdentity identity = facts_ ? facts_->identity : IdentityWithoutPods(suspended_, story_.get());
  json["job"] = *titles_.begin();
  PutText(json, "workload", identity.workload);
  PutText(json, "user", identity.user);
  PutText(json, "otherScheduler", identity.other_scheduler);
  if (identity.other_scheduler.empty()) PutText(json, "queue", identity.queue);
  if (!details_) json["state"] = !places_.empty() ? places_[0].state : story_ ? LastStateOf(*story_) : "gone";
  if (suspended_) {
    json["state"] = "suspended";
    json["reason"] = suspended_->reason;
    json["remedies"] = TextsAsJson({suspended_->remedy});
    json["created"] = FormatTime(suspended_->created);
  }
  if (facts_) PutFacts(json, *facts_);
  if (facts_ && facts_->requeues > 0) json["requeues"] = facts_->requeues;
  boost::json::array events;
  for (const JobEvent& event : story_ ? story_->events : std::vector<JobEvent>())
    events.emplace_back(EventAsJson(event));
  json["events"] = std::move(events);

  double gpus = 0;
  std::set<std::string_view> nodes;
  std::vector<const PodPlace*> places;
  for (const PodPlace& place : places_) {
    places.push_back(&place);
    if (place.node.empty() || place.state == "succeeded" || place.state == "failed") continue;
    gpus += place.gpus;
    nodes.insert(place.node);
  }
  PutNumber(json, "boundGpus", gpus);
  json["nodes"] = nodes.size();
  query.PutPage(json, "members", places, PlaceAsJson);
  return json;
}

}  // namespace muster
