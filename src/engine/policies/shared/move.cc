#include "engine/policies/shared/move.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/shape.h"
#include "engine/gangs/class_limits.h"
#include "engine/gangs/gang_request.h"
#include "engine/gangs/migrations.h"
#include "engine/gangs/terms.h"
#include "engine/placement/group_request.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// Whether the pods' queue would let their replacements start.
bool QueueTakesBack(Cluster& cluster, const std::vector<Member*>& pods, GroupRequest& replacements) {
  const Gang& gang = *pods[0]->gang;
  if (ChooseQueue(cluster, pods[0]->pod.ref.ns, gang.queue->name, /*is_hint=*/false).refusal) return false;
  Quota quota;
  for (const Member* member : pods) cluster.ledger.AddQuota(member->allocation, quota);
  Usage usage{.user = gang.user};
  usage.Add(Account::kUsed, quota);
  Quota wanted;
  for (const PodRequest& pod : replacements.AllPods()) cluster.ledger.AddQuota(*pod.allocation, wanted);
  SteerAroundClassLimits(cluster, gang, quota, replacements, wanted);
  // They may come to a class of GPUs that they do not have now.
  for (const Need& need : wanted) {
    if (cluster.ledger.resources().name(need.resource).starts_with(kClassResourcePrefix))
      quota.Add(need.resource, need.amount - quota.Find(need.resource).value_or(0));
  }
  Transaction txn(cluster.ledger);
  txn.Post(*gang.queue, usage, -1);
  return !cluster.ledger.queues().Refusal(*gang.queue, {quota, /*pinned=*/false, /*after_drain=*/true, gang.user});
}

std::vector<Member*> BoundPodsOf(const GroupRecord& job) {
  std::vector<Member*> bound;
  for (const auto& [serial, member] : job.pods) {
    if (member->ours && member->bound()) bound.push_back(member);
  }
  return bound;
}

// Whether each job that could not bear the loss of these pods is among them whole, and can be suspended.
bool CostsNoJobMore(const Cluster& cluster, const std::vector<Member*>& pods) {
  std::map<const GroupRecord*, size_t> counts;
  for (const Member* member : pods) ++counts[member->job];
  return std::ranges::all_of(pods, [&](const Member* member) {
    const size_t count = std::exchange(counts[member->job], 0);
    return IsMovable(*member) &&
           (count == 0 || !FailsIfEvicted(member->job, count) ||
            (count == BoundPodsOf(*member->job).size() && SuspendableOwnerOf(*member, cluster.settings).owner));
  });
}

}  // namespace

std::vector<Member*> WithThoseThatMustGoToo(std::vector<Member*> pods) {
  const Member& first = *pods[0];
  if (!KeepsMinimum(*first.gang, pods)) pods = BoundMembersOf(*first.gang);
  const auto of_job = [&](const Member* member) { return member->job == first.job; };
  if (!FailsIfEvicted(first.job, std::ranges::count_if(pods, of_job))) return pods;
  std::erase_if(pods, of_job);
  std::ranges::copy(BoundPodsOf(*first.job), std::back_inserter(pods));
  return pods;
}

bool IsMovable(const Member& member) {
  return member.ours && member.bound() && !member.draws_on_reservation && member.gang->wishes().movable == true;
}

std::vector<Member*> BoundMembersOf(const Gang& gang) {
  std::vector<Member*> bound;
  std::ranges::copy_if(gang.members, std::back_inserter(bound), &Member::bound);
  return bound;
}

bool IsAmong(const Rescheduling::Victims& victims, const Member& member) {
  if (!victims.pods.Matches(member.pod.labels)) return false;
  for (const QueueNode* up = member.gang->queue; up; up = up->parent) {
    if (std::ranges::count(victims.queues, up->name) > 0) return true;
  }
  return victims.queues.empty();
}

int64_t PlaceInOrder(const Cluster& cluster, const Rescheduling::Victims& victims, const Member& member) {
  using enum Rescheduling::Victims::Order;
  const Gang& gang = *member.gang;
  if (victims.order == kYoungest) return -member.since.time_since_epoch().count();
  int64_t size = 0;
  if (victims.order == kLargest) {
    // GPUs count before CPU.
    for (const Member* each : BoundMembersOf(gang))
      size += each->shape().gpu_milli * 1'000'000 + each->shape().Request(kCpuId);
  } else if (victims.order == kMostReplicas) {
    size = std::max(cluster.cache.PodsOfController(member.pod.controller_uid), gang.bound);
  }
  return -size;
}

Plan Mover::PlanFor(const Move& move) const {
  Plan plan{.breaks_minimums = move.urgency == Move::Urgency::kBadGpu, .paced = move.urgency != Move::Urgency::kBadGpu};
  if (move.urgency == Move::Urgency::kOptional) plan.cool_down = cluster_.settings.rescheduling.cool_down;
  for (Member* member : move.pods) {
    Plan::Eviction& eviction = plan.evictions.emplace_back(
        Plan::Eviction{member, move.reason, move.message, move.keeps_place && !member->pod.controller_uid.empty()});
    const auto place = move.places.find(member);
    if (place == move.places.end()) continue;
    eviction.destination = &place->second.allocation;
    eviction.message +=
        fmt::format(". A place on {} {} held for its replacement",
                    cluster_.ledger.nodes().name(eviction.destination->node), move.dry_run ? "would be" : "is");
  }
  return plan;
}

bool Mover::Permits(const Move& move) const {
  if (move.urgency <= Move::Urgency::kWanted && !CostsNoJobMore(cluster_, move.pods)) return false;
  return muster::Permits(cluster_, PlanFor(move));
}

const Gang* Mover::FindPlaces(Move& move, Scope scope) {
  move.places.clear();
  std::vector<Member*> pods = move.pods;
  std::erase_if(pods, [](const Member* member) { return member->pod.controller_uid.empty(); });
  std::ranges::stable_sort(
      pods, [](const Member* a, const Member* b) { return HarderToFit(*a->allocation.shape, *b->allocation.shape); });
  const Gang* homeless = nullptr;
  {
    Transaction txn(cluster_.ledger);
    for (Member* member : move.pods) txn.Lift(member->allocation);
    while (!pods.empty() && !homeless) {
      const Gang* gang = pods[0]->gang;
      const auto others =
          std::ranges::stable_partition(pods, [&](const Member* member) { return member->gang == gang; });
      if (!PlaceGang(move, {pods.begin(), others.begin()}, scope, txn)) homeless = gang;
      pods.erase(pods.begin(), others.begin());
    }
  }
  if (homeless) move.places.clear();
  return homeless;
}

bool Mover::PlaceGang(Move& move, const std::vector<Member*>& pods, Scope scope, Transaction& txn) {
  std::vector<std::pair<PodRequest, int>> requests;
  for (const Member* member : pods) {
    Pod replacement = ReplacementFor(*member);
    ShapeRef shape = cluster_.cache.Foresee(replacement, member->shape().demands).first;
    Placeholder& placeholder = move.places.try_emplace(member, std::move(replacement), std::move(shape)).first->second;
    requests.push_back({{&placeholder.allocation}, member->part});
  }
  GroupRequest group = ArrangeInTree(*pods[0]->gang, requests);
  return QueueTakesBack(cluster_, pods, group) && cluster_.placer.Place(group, txn, scope);
}

bool Mover::Propose(Move move) {
  if (!Permits(move) || (move.urgency == Move::Urgency::kOptional && move.places.size() < move.pods.size()))
    return false;
  Plan plan = PlanFor(move);
  if (move.dry_run) {
    for (const Plan::Eviction& eviction : plan.evictions)
      TellOnce({eviction.member->pod.ref, false, move.reason + "DryRun", "It would be evicted. " + eviction.message});
    return true;
  }
  plan.hold = std::move(move.hold);
  return apply_(std::move(plan));
}

void Mover::TellOnce(Notice notice) {
  if (told_[notice.about.uid].insert(notice.reason).second) apply_(PlanToReport(std::move(notice)));
}

}  // namespace muster
