#include "engine/policies/preempt/preempt.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/base/work_meter.h"
#include "engine/gangs/member_picker.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"
#include "engine/placement/victim_search.h"
#include "engine/policies/preempt/victims_of_gang.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/quota/quota.h"

namespace muster {

bool Preemption::FitsAtHintsAfterDrain(Gang& gang, const GangRequest& request, Transaction& txn) {
  std::vector<NodeId> nodes;
  for (const PodRequest& pod : request.group.AllPods()) {
    if (!pod.hint) return false;
    nodes.push_back(*pod.hint);
  }
  SortUnique(nodes);
  LiftLeaving(cluster_, txn, &nodes);
  return !QuotaRefusalFor(cluster_, gang, request.quota, Drain::kAfter) &&
         cluster_.placer.PlaceAtHints(request.group, txn);
}

bool Preemption::AwaitsVictims(Gang& gang, const GangRequest& request) {
  Transaction txn(cluster_.ledger);
  LiftOwnHolds(cluster_, gang, txn);
  txn.LiftJuniors(*gang.hold);
  if (FitsAtHintsAfterDrain(gang, request, txn)) return true;
  // By affinity, a victim on another node can be in the way.
  LiftLeaving(cluster_, txn);
  if (QuotaRefusalFor(cluster_, gang, request.quota, Drain::kAfter)) return false;
  if (cluster_.placer.PlaceAtHints(request.group, txn) || cluster_.placer.Fits(request.group)) return true;
  // Work has been evicted for this hold, so it is not given up on a search that proved nothing.
  return cluster_.work.exhausted() && !cluster_.cache.leaving().empty();
}

std::optional<Plan> Preemption::MakeRoom(Gang& gang, const GangRequest& request, Reason& reason,
                                         VictimProgress* progress) {
  // A pod that was nominated before a restart gets its hold back, even if its victims are all on their way.
  const bool nominated =
      std::ranges::any_of(request.members, [](const Member* m) { return !m->pod.nominated_node.empty(); });
  const auto hold_what_is_placed = [&] {
    Plan plan{.hold = HoldFor(cluster_, gang, Hold::Label::kPreemption, Hold::Awaits::kVictims,
                              cluster_.now + Member::kDrainTimeout)};
    Cover(*plan.hold, request.group);
    return plan;
  };
  Transaction txn(cluster_.ledger);

  LiftOwnHolds(cluster_, gang, txn);
  if (nominated) {
    Transaction drained(cluster_.ledger);
    if (FitsAtHintsAfterDrain(gang, request, drained)) return hold_what_is_placed();
  } else if (!VictimsOfGang::MayTakeAny(cluster_, gang, request.quota)) {
    return std::nullopt;
  }

  VictimsOfGang victims(cluster_, floors_, gang, request.quota, reason);
  VictimSearch search(cluster_.placer, victims);
  if (!search.Solve(request.group, progress)) {
    if (search.reach() && reason.shortage && search.reach()->shape == reason.shortage->shape) {
      reason.reach = search.reach()->count;
    } else if (reason.shortage) {
      // Victims could have made up for the shortage, so room for any other member may be what is missing.
      for (const ShapeCount& item : CountShapes(request.group.AllPods())) reason.unarranged.push_back(item.shape);
    }
    return std::nullopt;
  }
  Plan plan = hold_what_is_placed();
  for (const Victim* victim : search.Chosen()) victims.AddToPlan(*victim, plan);
  return plan;
}

std::optional<Plan> Preemption::MakeRoomForSpares(Gang& gang, std::vector<Member*> first, Reason& reason) {
  if (!gang.terms.may_preempt || gang.PriorityOf(*first[0]) < gang.wait->priority) return std::nullopt;
  // A gang with subgroups grows by one of those at a time.
  std::vector<Member*> members = std::move(first);
  const size_t least = members.size();
  const bool outranks = cluster_.cache.lowest_running_priority().value_or(INT32_MAX) < gang.wait->priority;
  Quota quota;
  for (const Member* member : members) cluster_.ledger.AddQuota(member->allocation, quota);
  const bool by_guarantee = cluster_.ledger.queues().Guarantor(*gang.queue, quota) != nullptr;
  if (!outranks && !by_guarantee) return std::nullopt;
  for (Member* member : gang.spec.flat() ? PlaceableMembers(gang) : std::vector<Member*>()) {
    if (member == members[0] || member->allocation.shape != members[0]->allocation.shape ||
        gang.PriorityOf(*member) < gang.wait->priority)
      continue;
    cluster_.ledger.AddQuota(member->allocation, quota);
    if (by_guarantee && !cluster_.ledger.queues().Guarantor(*gang.queue, quota)) break;
    members.push_back(member);
  }
  while (true) {
    Reason attempt{.shortage = Shortage{members[0]->allocation.shape}};
    // What cannot be found quickly for many is sought for fewer.
    std::optional<WorkMeter::Limit> brief;
    if (members.size() > least) brief.emplace(cluster_.work, cluster_.settings.work_per_decide / 2);
    if (std::optional<Plan> plan = MakeRoom(gang, SpareRequest(cluster_, gang, members), attempt)) return plan;
    reason.retry_at = std::min(reason.retry_at, attempt.retry_at);
    reason.budgets_in_the_way |= attempt.budgets_in_the_way;
    const size_t fewer = attempt.reach ? std::min<size_t>(*attempt.reach, members.size() - 1)
                                       : members.size() / (cluster_.work.exhausted() ? 8 : 2);
    if (members.size() == least || attempt.reach == 0) return std::nullopt;
    members.resize(std::max(fewer, least));
  }
}

std::vector<Member*> SparesThatPreempted(const Cluster& cluster, const Gang& gang) {
  std::vector<Member*> members;
  if (!gang.hold) {
    members = PlaceableMembers(gang);
    std::erase_if(members, [](const Member* member) { return member->pod.nominated_node.empty(); });
  } else {
    for (const Placeholder& place : gang.hold->places) {
      Member* member = cluster.cache.Find(place.pod.ref);
      if (member && member->gang == &gang && member->placeable()) members.push_back(member);
    }
  }
  if (gang.spec.flat() || members.empty()) return members;
  // A subgroup may have lost pods since, without which these cannot start.
  MemberPicker picker(gang, gang.wait->late, members);
  std::erase_if(members, [&](Member* member) { return !picker.Pick(*member); });
  return members;
}

}  // namespace muster
