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

  std::vector<EvictionBatch> batches;
  boost::unordered_flat_map<const void*, size_t> batch_of;  // By job or gang.
  for (const Plan::Eviction& eviction : plan.evictions) {
    Member& member = *eviction.member;
    const Gang& gang = *member.gang;
    muster::Evict evict{member.pod.ref, eviction.reason, eviction.message,
                        gang.spec.min_members() > 1 && victims_by_gang[&gang] == gang.bound};
    if (eviction.migrates) {
      evict.migrates_to = eviction.destination ? cluster_.ledger.nodes().name(eviction.destination->node) : "";
    } else if (preemptor && preemptor->gang) {
      evict.preemptor = preemptor->gang->Title();
    }
    MUSTER_CHECK(member.evictable() && member.placed);
    cluster_.eviction_limits.NoteSent(member.pod);
    member.eviction = Member::Eviction::kSent;
    member.preempted = member.keeps_place && (eviction.reason == "Preempted" || eviction.reason == "Reclaimed");
    member.keeps_place &= eviction.keeps_place;
    member.leaving_since = std::min(member.leaving_since, cluster_.now);
    cluster_.cache.UpdateLeaving(member);
    cluster_.cache.Touch(*member.gang);

    const auto [at, is_new] =
        batch_of.try_emplace(member.job ? static_cast<const void*>(member.job) : &gang, batches.size());
    if (is_new) batches.emplace_back();
    batches[at->second].push_back({std::move(evict), beneficiary, plan.for_good});
  }
  for (EvictionBatch& batch : batches) Begin(std::move(batch), plan.gone_by);
}

void Evictor::Begin(EvictionBatch batch, Time gone_by) {
  const Duration time_left = std::max<Duration>(gone_by - cluster_.now, std::chrono::seconds(1));
  std::vector<Member*> members;
  Duration notice{};
  for (PendingEviction& pending : batch) {
    Member& member = *members.emplace_back(cluster_.cache.Find(pending.evict.pod));
    const Duration grace = std::min(GraceOf(member), time_left);
    if (grace < member.pod.grace_period) pending.evict.grace = grace;
    member.granted_grace = grace;
    member.gone_by = cluster_.now + grace;
    // Only work that is under way has anything to save.
    if (member.pod.phase == PodPhase::kRunning && !member.gang->partial() && !member.gang->terms.ended)
      notice = std::max(notice, std::min(NoticeOf(member, cluster_.settings), time_left - grace));
  }
  if (notice < std::chrono::seconds(1)) return Stop(std::move(batch));
  const Duration delay = std::max(announcer_.Announce(std::move(batch), notice) - cluster_.now, Duration{0});
  for (Member* member : members) {
    member->eviction = Member::Eviction::kAnnounced;
    member->gone_by += delay;
  }
}

Member* Evictor::StillRunning(const PendingEviction& pending) {
  Member* member = cluster_.cache.Find(pending.evict.pod);
  if (member && member->placed && !member->pod.terminating) return member;
  cluster_.eviction_limits.NoteAnswered(pending.evict.pod.uid);
  return nullptr;
}

void Evictor::Stop(EvictionBatch batch) {
  std::erase_if(batch, [this](const PendingEviction& pending) { return !StillRunning(pending); });
  if (batch.empty()) return;
  for (const PendingEviction& pending : batch) {
    Member& member = *cluster_.cache.Find(pending.evict.pod);
    member.eviction = Member::Eviction::kSent;
    member.gone_by = cluster_.now + pending.evict.grace.value_or(member.pod.grace_period);
  }
  const Member& first = *cluster_.cache.Find(batch[0].evict.pod);
  const Suspendable suspendable = SuspendableOwnerOf(first, cluster_.settings);
  if (!suspendable.owner) return EvictEach(std::move(batch), suspendable.why_not);
  const auto stays = [](const auto& item) {
    const Member& pod = *item.second;
    // One that has finished or been deleted during its notice does not.
    const bool has_notice = pod.eviction == Member::Eviction::kAnnounced && pod.placed && !pod.pod.terminating;
    return pod.ours && (pod.bound() || has_notice);
  };
  if (std::ranges::any_of(first.job->pods, stays))
    return EvictEach(std::move(batch), "the rest of it may not be stopped");
  requeuer_.Begin(*suspendable.owner, std::move(batch));
}

void Evictor::EvictEach(EvictionBatch batch, std::string_view why_not_suspended) {
  std::map<const GroupRecord*, size_t> counts;
  std::erase_if(batch, [&](const PendingEviction& pending) {
    const Member* member = StillRunning(pending);
    if (member) ++counts[member->job];
    return !member;
  });
  for (PendingEviction& pending : batch) {
    Member& member = *cluster_.cache.Find(pending.evict.pod);
    if (!why_not_suspended.empty() && FailsIfEvicted(member.job, counts[member.job]))
      pending.evict.message += ". " + EvictionWarning(*member.job, why_not_suspended);
    Send(member, std::move(pending));
  }
}

void Evictor::Send(Member& member, PendingEviction pending) {
  member.eviction = Member::Eviction::kSent;
  member.hastened |= pending.evict.grace.has_value();
  decisions_.emplace_back(pending.evict);
  pending_.insert_or_assign(member.pod.ref.uid, std::move(pending));
}

void Evictor::Follow(Gang& gang) {
  // The API server counts in whole seconds, by a clock of its own.
  constexpr Duration kSlack = std::chrono::seconds(5);
  announcer_.WithdrawStrays(gang);
  for (Member* member : gang.members) {
    if (!member->ours || !member->leaving() || member->pod.deletion == kNever || member->hastened) continue;
    const bool is_stopped = member->eviction != Member::Eviction::kNone;
    if (!is_stopped && cluster_.ledger.state(member->allocation.node).held_allocations == 0) continue;
    const Duration grace = std::min(GraceOf(*member), member->granted_grace);
    if (grace >= member->pod.grace_period || member->pod.deletion <= cluster_.now + grace + kSlack) continue;
    member->hastened = true;
    decisions_.emplace_back(
        muster::Evict{.pod = member->pod.ref, .reason = "GracePeriodCut", .grace = grace, .only_hastens = true});
  }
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

std::vector<Hold*> Evictor::Tick() {
  std::vector<Hold*> unmet;
  Announcer::Due due = announcer_.Tick();
  for (const PendingEviction& pending : due.needless) {
    if (Member* member = StillRunning(pending)) GiveUp(*member);
  }
  for (EvictionBatch& batch : due.ready) Stop(std::move(batch));

  Requeuer::Fallout fallout = requeuer_.Tick();
  for (const PendingEviction& pending : fallout.refused) Refuse(pending, unmet);
  EvictEach(std::move(fallout.unsuspended), "the API server did not let Muster suspend it");
  EvictEach(std::move(fallout.lingering), {});
  if (cluster_.now >= retry_at_) Retry(unmet);
  return unmet;
}

void Evictor::Retry(std::vector<Hold*>& unmet) {
  retry_at_ = kNever;
  EvictionBatch failed;
  std::erase_if(pending_, [&](const auto& item) {
    const Member* member = StillRunning(item.second);
    if (member && member->eviction == Member::Eviction::kFailed) failed.push_back(item.second);
    return !member;
  });
  for (PendingEviction& pending : failed) {
    Member& member = *cluster_.cache.Find(pending.evict.pod);
    // A gang that has lost members to this eviction is of no use to anyone, so it is seen through.
    const auto stays = [](const Member* other) {
      return other->counts() || (other->placed && other->eviction == Member::Eviction::kFailed);
    };
    const bool torn = std::ranges::count_if(member.gang->members, stays) < member.gang->spec.min_members();
    if (!pending.refused || (torn && pending.beneficiary)) {
      Send(member, std::move(pending));
    } else {
      Refuse(pending, unmet);
    }
  }
}

// Adds the hold that the eviction was for, if there still is one.
void Evictor::Refuse(const PendingEviction& pending, std::vector<Hold*>& unmet) {
  Member* member = StillRunning(pending);
  if (!member) return;
  GiveUp(*member);
  member->gang->spared_until = cluster_.now + kSparedFor;
  const Member* beneficiary = pending.beneficiary ? cluster_.cache.Find(*pending.beneficiary) : nullptr;
  Hold* hold = beneficiary && beneficiary->gang ? beneficiary->gang->hold : nullptr;
  if (!hold || std::ranges::count(unmet, hold) > 0) return;
  unmet.push_back(hold);
  decisions_.emplace_back(Notice{beneficiary->pod.ref, true, "EvictionRefused",
                                 "The API server refused to evict pod " + member->pod.ref.Path()});
}

void Evictor::GiveUp(Member& member) {
  announcer_.Withdraw(member);
  member.eviction = Member::Eviction::kNone;
  member.leaving_since = kNever;
  member.gone_by = {};
  member.granted_grace = Duration::max();
  member.hastened = member.preempted = false;
  cluster_.cache.UpdateLeaving(member);
  cluster_.cache.Touch(*member.gang);
  cluster_.eviction_limits.NoteGivenUp(member.pod);
  cluster_.events.CountChange();
  pending_.erase(member.pod.ref.uid);
}

}  // namespace muster
