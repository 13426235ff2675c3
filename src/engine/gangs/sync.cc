#include "engine/gangs/sync.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/base/check.h"
#include "engine/gangs/claim_users.h"
#include "engine/gangs/events.h"
#include "engine/gangs/gang_spec.h"
#include "engine/gangs/member.h"
#include "engine/gangs/run_time.h"
#include "engine/gangs/terms.h"
#include "engine/gangs/wait.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/node_traits.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// By age, then with `worker-2` before `worker-10`.
bool ComesBefore(const Member* a, const Member* b) {
  return std::forward_as_tuple(a->pod.created, a->pod.ref.name.size(), a->pod.ref.name) <
         std::forward_as_tuple(b->pod.created, b->pod.ref.name.size(), b->pod.ref.name);
}

// What keeps a gang's pods from being evicted.
struct Protection {
  explicit Protection(const Gang& gang)
      : preemptible(gang.terms.preemptible),
        exempt(gang.terms.exempt),
        priority(gang.running_priority),
        min_members(gang.spec.min_members()),
        queue(gang.queue),
        max_runtime(gang.terms.max_runtime) {}

  bool preemptible;
  bool exempt;
  std::optional<int32_t> priority;  // Unset while nothing runs.
  int min_members;
  const QueueNode* queue;
  std::optional<Duration> max_runtime;
};

void NoteChangeOfProtection(Cluster& cluster, const Gang& gang, const Protection& before) {
  const Protection after(gang);
  if (!before.priority || !after.priority) return;
  if (after.preemptible != before.preemptible || after.max_runtime != before.max_runtime) {
    // They count what their preemptible owners draw as pinned.
    for (const auto& [serial, booking] : cluster.calendar.active()) cluster.calendar.MarkDue(*booking);
    // Others may have counted on evicting it, and one that is booked still may.
    const bool stays_longer = (before.preemptible && !after.preemptible) ||
                              (before.max_runtime && (!after.max_runtime || after.max_runtime > before.max_runtime));
    for (const Member* member : gang.members) {
      for (Booking* booking :
           member->placed ? cluster.calendar.On(member->allocation.node) : std::span<Booking* const>()) {
        cluster.calendar.MarkDue(*booking);
        if (stays_longer && before.preemptible && booking->booked)
          cluster.history.SetMark(Mark::kBrokeWord, member->pod.ref.uid, true);
      }
    }
  }
  const bool has_spare = after.min_members < before.min_members && gang.counted > after.min_members;
  if ((after.preemptible && !before.preemptible) || (before.exempt && !after.exempt) || has_spare ||
      after.priority < before.priority || after.queue != before.queue)
    cluster.events.Raise(Event::kVictims);
}

// A PodGroup's annotations count for its pods.
void ApplyGroupDemands(Cluster& cluster, const Gang& gang) {
  const Wishes& wishes = gang.wishes();
  const bool plain = wishes.needs.empty() && wishes.prefers.empty() && !wishes.gpu_share;
  std::pair<const Demands*, bool> declared;
  std::shared_ptr<const Demands> merged;
  for (Member* member : gang.members) {
    if (!member->ours || (plain && member->shape().demands == member->pod.demands)) continue;
    if (const std::pair own(member->pod.demands.get(), HasClaims(member->pod)); std::exchange(declared, own) != own) {
      Demands demands = *member->pod.demands;
      if (demands.needs.empty()) demands.needs = wishes.needs;
      if (demands.prefers.empty()) demands.prefers = wishes.prefers;
      const bool has_gpus =
          own.second || demands.direct_gpus.count > 0 || cluster.settings.accelerators.CountIn(demands.requests) > 0;
      if (wishes.gpu_share && !has_gpus) {
        demands.direct_gpus = *wishes.gpu_share;
        if (demands.gpu_variable == GpuVariable::kUnused) demands.gpu_variable = GpuVariable::kMissing;
      }
      merged = std::make_shared<const Demands>(std::move(demands));
    }
    cluster.cache.Reshape(*member, cluster.ledger.shapes().Intern(merged, member->shape().claims));
  }
}

// Members that had succeeded before any of the present ones was created may be of an earlier run under the same name.
void MarkEarlierRuns(const Gang& gang) {
  for (Member* member : gang.members) member->of_earlier_run = false;
  const auto first_live =
      std::ranges::find_if(gang.members, [](const Member* member) { return !member->pod.finished(); });
  if (first_live == gang.members.end() || gang.workload_definition()) return;
  const Member& live = **first_live;
  const auto earlier = std::span(gang.members.begin(), first_live);
  const auto succeeded =
      std::ranges::count_if(earlier, [](const Member* member) { return member->pod.phase == PodPhase::kSucceeded; });
  const Group* group = gang.definition();
  for (Member* member : earlier) {
    const Pod& pod = member->pod;
    if (!pod.controller_uid.empty() && pod.controller_uid == live.pod.controller_uid) continue;
    if (pod.finished_at != kNever && pod.finished_at > live.pod.created) continue;
    // Bare pods that go on coming under one PodGroup are one run.
    const bool was_complete = succeeded >= pod.membership->min_members.value_or(gang.spec.min_members()) &&
                              (!group || !pod.controller_uid.empty());
    const bool job_is_new =
        HasEnded(member->job) && live.job && live.job->group && live.job->group->created > pod.created;
    member->of_earlier_run = was_complete || job_is_new || (group && pod.scheduled.value_or(kNever) < group->created);
  }
}

void Count(Cluster& cluster, Gang& gang) {
  gang.bound = gang.counted = 0;
  gang.rank = RankOf(gang, cluster.definitions.priority_classes);
  std::optional<int32_t> lowest;
  for (Member* member : gang.members) {
    gang.counted += member->counts() ? 1 : 0;
    if (!member->placed) continue;
    if (member->since == kNever) member->since = std::min(member->pod.scheduled.value_or(cluster.now), cluster.now);
    cluster.ledger.Revalue(member->allocation.node);
    if (!member->bound()) continue;
    ++gang.bound;
    lowest = std::min(lowest.value_or(INT32_MAX), gang.PriorityOf(*member));
  }
  cluster.cache.SetRunningPriority(gang, lowest);
}

// Work that backfills a hold ends in the ledger when it said it would, until it has outrun that.
void SetIntervals(Cluster& cluster, Gang& gang) {
  for (Member* member : gang.members) {
    if (!member->placed) continue;
    Allocation& allocation = member->allocation;
    const NodeState& node = cluster.ledger.state(allocation.node);
    const Time end = gang.DeclaredEnd(*member);
    const auto lets_it_in = [member](const Allocation* other) {
      return other->hold && Backfilled(*member, *other->hold);
    };
    const bool ends = end != kNever && end > cluster.now && node.held_allocations > 0 &&
                      std::ranges::any_of(node.allocations, lets_it_in);
    if (ends) cluster.cache.TouchAt(gang, end);
    if ((ends ? end : kNever) == allocation.interval.end) continue;
    cluster.ledger.SetInterval(allocation, {.end = ends ? end : kNever});
    cluster.ledger.Disturb(allocation.node);
  }
}

// For a partial gang found at start-up. Nothing is bound until the whole minimum exists, so had its start been cut
// short, the members that missed out would be as old as the first bind.
bool LostMembersSinceStart(const Gang& gang) {
  Time start = kNever;
  for (const Member* member : gang.members) {
    if (member->bound()) start = std::min(start, member->pod.scheduled.value_or(kNever));
  }
  if (start == kNever || !LateMembersOf(gang).empty()) return false;
  return std::ranges::none_of(gang.members, [&](const Member* member) {
    return member->pod.rejected_by_kubelet || (member->pending() && member->pod.created <= start);
  });
}

void Remember(Cluster& cluster, Gang& gang) {
  const GroupStatus* status = gang.definition() && gang.definition()->status ? &*gang.definition()->status : nullptr;
  if (gang.admitted_at == kNever && (gang.bound > 0 || (status && status->phase != GroupPhase::kPending)))
    gang.admitted_at = cluster.now;
  gang.has_run |= gang.bound > 0 || (status && status->has_run);
  if (gang.bound == 0) gang.history_known = gang.was_whole = gang.ran_whole = false;
  if (gang.bound == 0 || !gang.terms.known) return;
  const auto reaches_minimum = [&](auto counts) {
    return std::ranges::count_if(gang.members, counts) >= gang.spec.min_members();
  };
  gang.was_whole |= reaches_minimum([](const Member* m) { return m->counts() && !m->bind_unsettled(); });
  gang.ran_whole |= reaches_minimum([](const Member* m) { return m->counts() && m->pod.phase != PodPhase::kPending; });
  if (std::exchange(gang.history_known, true) || gang.was_whole) return;
  // A PodGroup is already Running while places are held for its late members.
  const bool awaits_late = cluster.now < LateDeadline(cluster, gang) && !LateMembersOf(gang).empty();
  gang.was_whole = (status && status->phase == GroupPhase::kRunning && !awaits_late) || LostMembersSinceStart(gang);
}

void MarkPlacesToKeep(const Gang& gang) {
  if (!gang.group || !gang.terms.known) return;
  if (!gang.was_whole && std::ranges::count_if(gang.members, &Member::placed) < gang.spec.min_members()) return;
  for (Member* member : gang.members) {
    // An earlier leader may have been stopping it.
    const bool is_stopped = member->pod.terminating && (member->pod.doomed || member->pod.migration);
    if (member->eviction == Member::Eviction::kNone)
      member->keeps_place = member->ours && member->placed && !member->bind_unsettled() && !is_stopped;
  }
}

// An admitted group keeps its room in the queue while its operator creates its pods. Once they exist it competes
// like any other, so one that fits no node takes nothing.
Quota AdmissionPromise(Cluster& cluster, Gang& gang) {
  const Group* group = gang.definition();
  if (gang.admitted_at == kNever || !gang.wait || !gang.wait->lacks_members || gang.counted > 0 || !group) return {};
  const bool over = group->status && group->status->phase > GroupPhase::kAdmitted;
  const Time deadline = gang.admitted_at + cluster.settings.holds.late_members_timeout;
  // Its pods are not on their way if it has had them, or if a gate or a suspension holds them back.
  const bool held_back = gang.has_run || IsSuspendedByOthers(gang.group) ||
                         std::ranges::any_of(gang.members, [](const Member* member) { return member->pod.gated; });
  if (!IsOurs(cluster, gang) || held_back || over || cluster.now >= deadline) return {};
  cluster.cache.TouchAt(gang, deadline);
  return Quota::Of(group->min_resources, cluster.ledger.shapes().resources());
}

int64_t UsedGpus(const Usage& usage, const ResourceNames& names) {
  int64_t milli = 0;
  for (const Usage::Posting& posting : usage.postings)
    milli += posting.account == Account::kUsed && names.IsGpu(posting.resource) ? posting.amount : 0;
  return milli;
}

// A gang that says only after its start that it cannot be preempted must pass the test that it would have had before.
// Until it does, it stays preemptible.
void CheckLateProtection(Cluster& cluster, Gang& gang, const QueueNode& queue, const Quota& used) {
  const auto first = std::ranges::find_if(gang.members, [](const Member* member) { return member->bound(); });
  if (first == gang.members.end() || gang.terms.preemptible) {
    gang.ran_preemptible = first != gang.members.end();
    return;
  }
  const auto marked = [&](const Member* member) {
    return cluster.history.HasMark(Mark::kProtectedLate, member->pod.ref.uid);
  };
  if (!gang.ran_preemptible && std::ranges::none_of(gang.members, marked)) return;
  Transaction txn(cluster.ledger);
  if (gang.queue) txn.Post(*gang.queue, gang.usage, -1);
  const bool borrows = cluster.ledger.queues().RefusalToPin(queue, used).has_value();
  gang.ran_preemptible = gang.terms.preemptible = borrows;
  for (const Member* member : gang.members) {
    if (member == *first || !borrows) cluster.history.SetMark(Mark::kProtectedLate, member->pod.ref.uid, borrows);
  }
}

void PostUsage(Cluster& cluster, Gang& gang, QueueNode* queue) {
  Quota used;
  Quota leaving;
  Quota waiting;
  for (const Member* member : gang.members) {
    const bool counts = member->placed ? member->ours || member->of_peer : member->placeable() || member->awaits_peer();
    if (!counts || IsStuck(cluster, *member)) continue;
    if (!member->placed && gang.wishes().held && !gang.partial()) continue;
    cluster.ledger.AddQuota(member->allocation, member->bound() ? used : member->placed ? leaving : waiting);
  }
  CheckLateProtection(cluster, gang, *queue, used);
  const std::string& ns = gang.group ? gang.group->ref.ns : gang.members[0]->pod.ref.ns;
  gang.user = cluster.ledger.queues().UserNamed(gang.wishes().user.empty() ? ns : gang.wishes().user);
  // A queue that grows may come to have more than its share.
  const ResourceNames& names = cluster.ledger.resources();
  if (cluster.settings.preemption.fair_share && GpuMilliIn(used, names) > UsedGpus(gang.usage, names))
    cluster.events.Raise(Event::kVictims);
  Usage usage{.user = gang.user, .running_gangs = used.empty() ? 0 : 1, .waiting_gangs = waiting.empty() ? 0 : 1};
  usage.Add(Account::kUsed, used);
  usage.Add(Account::kLeaving, leaving);
  usage.Add(Account::kWaiting, waiting);
  if (!gang.terms.preemptible) usage.Add(Account::kPinned, used);
  if (gang.group) usage.Add(Account::kPromised, AdmissionPromise(cluster, gang));
  cluster.ledger.queues().Repost(gang.queue, gang.usage, queue, usage, cluster.now);
  gang.queue = queue;
  gang.usage = std::move(usage);
}

void TrackBroken(Cluster& cluster, Gang& gang) {
  constexpr Duration kForTrainingJobs = std::chrono::minutes(30);
  if (!cluster.long_broken.empty()) cluster.long_broken.erase(gang.rank.serial);
  const bool lame = !gang.partial() && !gang.terms.ended && !IncompleteSubgroups(gang.spec, gang.members).empty();
  gang.lame_since = lame ? std::min(gang.lame_since, cluster.now) : kNever;
  if (!lame && (gang.partial_since == kNever || !gang.was_whole || !gang.partial() || gang.terms.ended)) return;
  const auto trains = [](const Member* member) {
    return member->job && member->job->group && member->job->lifecycle()->useless_in_part;
  };
  const std::optional<Duration> timeout = cluster.settings.broken_gang_timeout;
  if (!timeout && (gang.terms.exempt || (!lame && std::ranges::none_of(gang.members, trains)))) return;
  const Time due = (lame ? gang.lame_since : gang.partial_since) + timeout.value_or(kForTrainingJobs);
  if (cluster.now < due) return cluster.cache.TouchAt(gang, std::min(due, kNever));
  cluster.long_broken.emplace(gang.rank.serial, &gang);
  cluster.events.CountChange();
}

void TrackPartial(Cluster& cluster, Gang& gang, bool awaits_late) {
  const bool lacks_others = gang.wait && (gang.wait->lacks_members || !gang.wait->required.empty());
  if (!gang.partial() || !gang.terms.known || !IsOurs(cluster, gang) || (awaits_late && !lacks_others)) {
    // A retried bind that is refused again must not restart the clock.
    if (gang.partial_since != kNever && std::ranges::none_of(gang.members, &Member::bind_unsettled))
      gang.partial_since = kNever;
    return;
  }
  gang.partial_since = std::min(gang.partial_since, cluster.now);
  if (const Time timeout = gang.partial_since + gang.terms.timeout; cluster.now < timeout)
    cluster.cache.TouchAt(gang, timeout);
}

}  // namespace

bool IsStuck(const Cluster& cluster, const Member& member) {
  return member.placed && member.pod.terminating && IsUnreachable(cluster.ledger.nodes().Get(member.allocation.node));
}

void Sync(Cluster& cluster, Gang& gang) {
  MUSTER_CHECK(!gang.equivalents);
  cluster.work.Spend(10 + 3 * std::ssize(gang.members));
  cluster.cache.CancelTimer(gang);
  cluster.migrations.Match(gang);
  if (!std::ranges::is_sorted(gang.members, ComesBefore)) std::ranges::sort(gang.members, ComesBefore);
  const Protection before(gang);
  DeriveTerms(gang, cluster);
  std::vector<LateMembers> late;
  if (gang.group) {
    MarkEarlierRuns(gang);
    ApplyGroupDemands(cluster, gang);
    late = LateMembersOf(gang);
    for (LateMembers& role : late) {
      role.pod.demands = cluster.definitions.gpu_classes.Foresee(role.pod.demands);
      std::tie(role.shape, role.shared_claims) = cluster.cache.Foresee(role.pod, role.pod.demands);
    }
    AddSubgroups(gang.spec, gang.terms.tree ? std::span(gang.terms.tree->subgroups) : std::span<const SubgroupPolicy>(),
                 gang.members, late);
  }
  Count(cluster, gang);
  Remember(cluster, gang);
  MarkPlacesToKeep(gang);
  const bool awaits_late = !late.empty();
  PostUsage(cluster, gang, DeriveWait(cluster, gang, std::move(late)));
  DeriveRunTime(cluster, gang);
  // As if it had come before the epoch, and the earlier for a later bump.
  if (const std::optional<Time> bumped = gang.wishes().bumped)
    gang.rank.handicap = -(gang.rank.created.time_since_epoch() + bumped->time_since_epoch());
  SetIntervals(cluster, gang);
  TrackPartial(cluster, gang, awaits_late);
  TrackBroken(cluster, gang);
  SetPhase(gang);
  NoteChangeOfProtection(cluster, gang, before);
}

void SetPhase(Gang& gang) {
  using enum GangPhase;
  const Wait* wait = gang.wait.get();
  const auto unread = [](const Member* member) { return member->placeable() && !member->shape_known; };
  if (!wait) {
    gang.phase = kSettled;
  } else if (wait->blocker) {
    gang.phase = wait->asks_admission ? kAwaitingAdmission : kBlocked;
  } else if (std::ranges::any_of(gang.members, unread)) {
    gang.phase = kReadingClaims;
  } else if (wait->has_minimum) {
    gang.phase = std::ranges::any_of(gang.members, &Member::placeable) ? kGrowing : kBlocked;
  } else if (wait->required.empty() && gang.holds_for_late_members()) {
    // The late members may be waiting for the spare ones, so those must not wait for them.
    gang.phase = std::ranges::any_of(gang.members, &Member::placeable) ? kGrowing : kAwaitingLateMembers;
  } else {
    gang.phase = gang.bound > 0 ? kRepairing : kStarting;
  }
}

}  // namespace muster
