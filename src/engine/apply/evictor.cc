#include "engine/apply/evictor.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <chrono>
#include <utility>

#include "engine/base/check.h"
#include "engine/gangs/gang.h"

namespace muster {
namespace {

constexpr Duration kEvictionRetry = std::chrono::seconds(5);
// How long a gang that the API server would not evict is left out of plans.
constexpr Duration kSparedFor = std::chrono::minutes(1);

}  // namespace

void Evictor::Evict(const Plan& plan, const std::optional<ObjectRef>& beneficiary) {
  if (plan.paced) cluster_.eviction_limits.NotePaced(plan.evictions.size(), cluster_.now);
  const Member* preemptor = beneficiary ? cluster_.cache.Find(*beneficiary) : nullptr;
  boost::unordered_flat_map<const Gang*, int> victims_by_gang;
  for (const Plan::Eviction& eviction : plan.evictions) ++victims_by_gang[eviction.member->gang];
  for (const Plan::Eviction& eviction : plan.evictions) {
    const Gang& gang = *eviction.member->gang;
    muster::Evict evict{eviction.member->pod.ref, eviction.reason, eviction.message,
                        gang.spec.min_members() > 1 && victims_by_gang[&gang] == gang.bound};
    if (eviction.migrates) {
      evict.migrates_to = eviction.destination ? cluster_.ledger.nodes().name(eviction.destination->node) : "";
    } else if (preemptor && preemptor->gang) {
      evict.preemptor = preemptor->gang->Title();
    }
    cluster_.eviction_limits.NoteSent(eviction.member->pod);
    Send(*eviction.member, {std::move(evict), beneficiary});
  }
}

void Evictor::Send(Member& member, Pending pending) {
  MUSTER_CHECK(member.ours && member.placed);
  member.eviction = Member::Eviction::kSent;
  member.leaving_since = std::min(member.leaving_since, cluster_.now);
  cluster_.cache.UpdateLeaving(member);
  cluster_.cache.Touch(*member.gang);
  decisions_.emplace_back(pending.evict);
  pending_.insert_or_assign(member.pod.ref.uid, std::move(pending));
}

void Evictor::Answered(const ObjectRef& pod, EvictionOutcome outcome) {
  const auto pending = pending_.find(pod.uid);
  if (pending == pending_.end()) return;
  Member* member = cluster_.cache.Find(pod);
  if (!member || outcome == EvictionOutcome::kAccepted) {
    if (member) member->eviction = Member::Eviction::kAccepted;
    cluster_.eviction_limits.NoteAnswered(pod.uid);
    pending_.erase(pending);
    return;
  }
  member->eviction = Member::Eviction::kFailed;
  pending->second.refused = outcome == EvictionOutcome::kRefused;
  retry_at_ = std::min(retry_at_, cluster_.now + kEvictionRetry);
}

std::vector<Hold*> Evictor::Retry() {
  std::vector<Hold*> unmet;
  if (cluster_.now < retry_at_) return unmet;
  retry_at_ = kNever;
  std::vector<Pending> failed;
  std::erase_if(pending_, [&](const auto& item) {
    const Member* member = cluster_.cache.Find(item.second.evict.pod);
    const bool gone = !member || !member->placed || member->pod.terminating;
    if (gone) cluster_.eviction_limits.NoteAnswered(item.first);
    if (!gone && member->eviction == Member::Eviction::kFailed) failed.push_back(item.second);
    return gone;
  });
  for (Pending& pending : failed) {
    Member& member = *cluster_.cache.Find(pending.evict.pod);
    // A gang that has lost members to this eviction is of no use to anyone, so it is seen through.
    const auto stays = [](const Member* other) {
      return other->counts() || (other->placed && other->eviction == Member::Eviction::kFailed);
    };
    const bool torn = std::ranges::count_if(member.gang->members, stays) < member.gang->spec.min_members();
    if (!pending.refused || (torn && pending.beneficiary)) {
      Send(member, std::move(pending));
    } else if (Hold* hold = GiveUp(member, pending); hold && std::ranges::count(unmet, hold) == 0) {
      unmet.push_back(hold);
      decisions_.emplace_back(Notice{*pending.beneficiary, true, "EvictionRefused",
                                     "The API server refused to evict " + member.pod.ref.Path()});
    }
  }
  return unmet;
}

// Returns the hold that the eviction was for, if there still is one.
Hold* Evictor::GiveUp(Member& member, const Pending& pending) {
  member.eviction = Member::Eviction::kNone;
  member.leaving_since = kNever;
  member.gang->spared_until = cluster_.now + kSparedFor;
  cluster_.cache.UpdateLeaving(member);
  cluster_.cache.Touch(*member.gang);
  cluster_.eviction_limits.NoteGivenUp(member.pod);
  pending_.erase(member.pod.ref.uid);
  const Member* beneficiary = pending.beneficiary ? cluster_.cache.Find(*pending.beneficiary) : nullptr;
  return beneficiary && beneficiary->gang ? beneficiary->gang->hold : nullptr;
}

}  // namespace muster
