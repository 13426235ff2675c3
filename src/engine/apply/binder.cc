#include "engine/apply/binder.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ranges>

#include "engine/base/check.h"
#include "engine/gangs/events.h"

namespace muster {

namespace {

// Answers mostly come in order, so the last member that awaits one goes on doing so until the end.
bool AwaitsAnswers(Gang& gang) {
  size_t& last = gang.last_unanswered;
  if (last < gang.members.size() && gang.members[last]->bind_unsettled()) return true;
  for (last = gang.members.size(); last > 0;) {
    if (gang.members[--last]->bind_unsettled()) return true;
  }
  return false;
}

}  // namespace

void Binder::Bind(Member& member) {
  MUSTER_CHECK(member.placeable() && member.allocation.charged);
  member.placed = true;
  member.since = cluster_.now;
  member.gang->history_known = true;
  Send(member);
  cluster_.events.Raise(Event::kArrival);
  cluster_.cache.Touch(*member.gang);
}

void Binder::Send(Member& member) {
  member.binding = Member::Binding::kSent;
  if (member.allocation.grants.volumes.empty()) {
    ++in_flight_;
  } else {
    awaiting_volumes_.insert(member.pod.ref.uid);
  }
  decisions_.emplace_back(muster::Bind{member.pod.ref, cluster_.cache.NodeNameOf(member), member.allocation.grants});
}

void Binder::BindAgain(Gang& gang) {
  for (Member* member : gang.members) {
    if (member->binding != Member::Binding::kUnsure) continue;
    cluster_.now < member->rebind_at ? cluster_.cache.TouchAt(gang, member->rebind_at) : Send(*member);
  }
}

void Binder::Answered(const ObjectRef& pod, BindOutcome outcome, std::string_view detail) {
  constexpr Duration kFirstRetry = std::chrono::milliseconds(500);
  constexpr Duration kLongestRetry = std::chrono::seconds(30);
  if (awaiting_volumes_.erase(pod.uid) == 0) --in_flight_;
  Member* member = cluster_.cache.Find(pod);
  const bool applied = member && (outcome == BindOutcome::kBound || !member->pod.node_name.empty());
  if (applied && member->promised_end < member->pod.promised_end)
    decisions_.emplace_back(MarkBackfill{pod, member->promised_end});
  if (!member || member->binding != Member::Binding::kSent) return;
  Gang& gang = *member->gang;
  if (outcome == BindOutcome::kBound) {
    member->binding = Member::Binding::kAccepted;
    // Only the last answer for a gang changes anything.
    if (gang.group && !AwaitsAnswers(gang)) cluster_.cache.Touch(gang);
    return;
  }
  member->bind_failures = static_cast<uint8_t>(std::min(member->bind_failures + 1, 10));
  const Time retry_at = cluster_.now + std::min(kFirstRetry * (1 << (member->bind_failures - 1)), kLongestRetry);
  if (outcome == BindOutcome::kRefused) {
    gang.not_before = retry_at;
    gang.bind_error = detail;
    cluster_.cache.Unplace(*member);
    return;
  }
  member->binding = Member::Binding::kUnsure;
  member->rebind_at = outcome == BindOutcome::kUnknown ? retry_at : cluster_.now + kLongestRetry;
  cluster_.cache.Touch(gang);
}

}  // namespace muster
