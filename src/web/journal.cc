#include "web/journal.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <optional>
#include <utility>
#include <variant>

#include "engine/explain/inspector.h"

namespace muster {
namespace {

constexpr size_t kMostEventsOfJob = 30;
constexpr size_t kMostPodsOfJob = 512;
constexpr size_t kMostNodesOfEvent = 5;
constexpr size_t kMostRecentEvictions = 100;

// What happens to several pods of a gang together is one event, and a wait is one while its cause stays the same.
bool Continues(const JobEvent& last, const JobEvent& next) {
  if (last.kind != next.kind) return false;
  if (next.kind == "Waiting") return last.code == next.code;
  return last.message == next.message && next.at - last.at < std::chrono::minutes(1);
}

// The answer to a bind or an eviction can come after news of what followed from it.
void AddEvent(JobStory& story, JobEvent event) {
  std::vector<JobEvent>& events = story.events;
  const auto next = std::ranges::upper_bound(events, event.at, {}, &JobEvent::at);
  if (next == events.end() && (event.kind == "Waiting" || event.kind == "Bound")) story.ending.clear();
  if (next != events.begin() && Continues(*std::prev(next), event)) {
    JobEvent& last = *std::prev(next);
    last.message = std::move(event.message);
    last.pods += event.pods;
    for (std::string& node : event.nodes) {
      if (last.nodes.size() <= kMostNodesOfEvent && std::ranges::count(last.nodes, node) == 0)
        last.nodes.push_back(std::move(node));
    }
    return;
  }
  events.insert(next, std::move(event));
  if (events.size() <= kMostEventsOfJob) return;
  const auto wait = std::ranges::find(events, "Waiting", &JobEvent::kind);
  events.erase(wait >= events.end() - 1 ? events.begin() : wait);
}

void AddPod(JobStory& story, const ObjectRef& pod) {
  if (story.pods.size() < kMostPodsOfJob) story.pods.insert(pod.Path());
}

}  // namespace

const JobEvent* JobStory::LastStop() const {
  const auto found = std::find_if(events.rbegin(), events.rend(), [](const JobEvent& event) { return event.stops; });
  return found == events.rend() ? nullptr : &*found;
}

void JobJournal::Decided(const std::vector<Decision>& decisions, const Inspector& inspector, Time now) {
  const auto expect_stop = [&](const std::string& uid, const Evict& evict) {
    if (std::optional<JobIdentity> job = inspector.Identify(evict.pod); job && !evict.only_hastens)
      stops_[uid].push_back({std::move(*job), evict, now});
  };
  for (const Decision& decision : decisions) {
    if (const auto* bind = std::get_if<Bind>(&decision)) {
      if (std::optional<JobIdentity> job = inspector.Identify(bind->pod))
        binds_[bind->pod.uid] = {std::move(*job), bind->node, now};
    } else if (const auto* evict = std::get_if<Evict>(&decision)) {
      expect_stop(evict->pod.uid, *evict);
    } else if (const auto* suspend = std::get_if<Suspend>(&decision)) {
      for (const Evict& pod : suspend->pods) expect_stop(suspend->job.uid, pod);
    } else if (const auto* report = std::get_if<ReportWaiting>(&decision)) {
      const std::optional<JobIdentity> job = inspector.Identify(report->pod);
      if (!job) continue;
      JobStory& story = StoryOf(*job);
      AddPod(story, report->pod);
      AddEvent(story, {.at = now, .kind = "Waiting", .message = report->message, .code = report->code});
    } else if (const auto* notice = std::get_if<Notice>(&decision)) {
      // That one only repeats the reason of its pods.
      if (notice->reason == "Unschedulable") continue;
      if (const std::optional<JobIdentity> job = inspector.Identify(notice->about))
        AddEvent(StoryOf(*job), {now, notice->reason, notice->message});
    } else if (const auto* resume = std::get_if<Resume>(&decision)) {
      EnterByOwner(resume->job, {now, "Resumed", "Muster resumes the job, which keeps its place in line"});
    } else if (const auto* log = std::get_if<LogJob>(&decision)) {
      const char* ending =
          std::array{"succeeded", "failed", "stopped", "ended", "deleted"}.at(static_cast<size_t>(log->job->state));
      EnterByOwner(log->job->ref, {now, "Ended", ending}, ending);
    }
  }
}

void JobJournal::BindEnded(const ObjectRef& pod, BindOutcome outcome) {
  const auto found = binds_.find(pod.uid);
  if (found == binds_.end()) return;
  if (outcome == BindOutcome::kBound) {
    JobStory& story = StoryOf(found->second.job);
    AddPod(story, pod);
    AddEvent(story, {.at = found->second.at, .kind = "Bound", .pods = 1, .nodes = {found->second.node}});
  }
  binds_.erase(found);
}

void JobJournal::EvictionEnded(const ObjectRef& pod, EvictionOutcome outcome) {
  const auto found = stops_.find(pod.uid);
  if (found == stops_.end()) return;
  for (const Stopping& stopping : found->second) {
    if (outcome == EvictionOutcome::kAccepted) Enter(stopping);
  }
  stops_.erase(found);
}

void JobJournal::SuspensionEnded(const ObjectRef& job, SuspensionOutcome outcome) {
  EvictionEnded(job, outcome == SuspensionOutcome::kAccepted ? EvictionOutcome::kAccepted : EvictionOutcome::kRefused);
}

void JobJournal::Enter(const Stopping& stopping) {
  const Evict& evict = stopping.evict;
  JobStory& story = StoryOf(stopping.job, /*stops=*/true);
  AddPod(story, evict.pod);
  AddEvent(story, {.at = stopping.at, .kind = evict.reason, .message = evict.message, .pods = 1, .stops = true});
  evictions_.push_front({stopping.at, evict, story.title});
  if (evictions_.size() > kMostRecentEvictions) evictions_.pop_back();
}

// The gang may be gone by now, so only a story that it has already can be found.
void JobJournal::EnterByOwner(const ObjectRef& owner, const JobEvent& event, const std::string& ending) {
  std::string title = (owner.kind == "Pod" ? "pod " : "gang ") + owner.Path();
  if (const auto made = titles_by_workload_.find(owner.Path());
      made != titles_by_workload_.end() && !by_title_.contains(title))
    title = made->second;
  const auto found = by_title_.find(title);
  if (found == by_title_.end()) return;
  const JobStory& known = *found->second->story;
  JobStory& story = StoryOf({.title = title, .workload = known.workload, .queue = known.queue, .user = known.user});
  story.ending = ending;
  AddEvent(story, event);
}

JobStory& JobJournal::StoryOf(const JobIdentity& job, bool stops) {
  const auto [entry, is_new] = by_title_.try_emplace(job.title);
  if (is_new) entry->second = ordinary_.insert(ordinary_.begin(), {std::make_shared<JobStory>(JobStory{job.title})});
  const Shelf::iterator place = entry->second;
  if (std::exchange(place->handed_out, false)) place->story = std::make_shared<JobStory>(*place->story);
  JobStory& story = *place->story;
  Shelf& from = story.was_stopped ? stopped_ : ordinary_;
  story.was_stopped |= stops;
  Shelf& shelf = story.was_stopped ? stopped_ : ordinary_;
  shelf.splice(shelf.begin(), from, place);
  if (story.workload.empty() && !job.workload.empty()) titles_by_workload_[story.workload = job.workload] = job.title;
  story.queue = job.queue;
  story.user = job.user;
  if (shelf.size() > most_of_each_) {
    const JobStory& oldest = *shelf.back().story;
    if (const auto made = titles_by_workload_.find(oldest.workload);
        made != titles_by_workload_.end() && made->second == oldest.title)
      titles_by_workload_.erase(made);
    by_title_.erase(oldest.title);
    shelf.pop_back();
  }
  return story;
}

std::vector<std::shared_ptr<const JobStory>> JobJournal::Stories(
    const std::function<bool(const JobStory&)>& wanted) const {
  std::vector<std::shared_ptr<const JobStory>> stories;
  for (const Shelf* shelf : {&stopped_, &ordinary_}) {
    for (const Entry& entry : *shelf) {
      if (!wanted(*entry.story)) continue;
      entry.handed_out = true;
      stories.push_back(entry.story);
    }
  }
  return stories;
}

}  // namespace muster
