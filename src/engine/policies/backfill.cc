#include "engine/policies/backfill.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/group_request.h"
#include "engine/policies/shared/binding.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {
namespace {

constexpr Duration kOverrunRetry = std::chrono::seconds(30);

// Whether some pod of the request could use what the hold keeps idle.
bool HasRoomFor(const Cluster& cluster, const Hold& hold, std::span<const ShapeCount> shapes) {
  return std::ranges::any_of(hold.places, [&](const Placeholder& place) {
    cluster.ledger.work().Spend(1);
    const NodeState& node = cluster.ledger.state(place.allocation.node);
    const Shape& smallest = *shapes.back().shape;
    if (smallest.least_gpu_milli() > std::max<int64_t>(node.idle_gpu_milli, 0)) return false;
    const Capacity unheld = node.Unheld();
    return std::ranges::any_of(shapes, [&](const ShapeCount& item) { return Room(node, unheld, *item.shape) > 0; });
  });
}

// The gangs to evict. `next` is lowered to the end of any backfill that is still within its time.
std::vector<Gang*> FindOverruns(Cluster& cluster, const Hold& hold, Time& next) {
  std::vector<Gang*> overruns;
  const std::vector<NodeId> nodes = hold.Nodes();
  const auto has_backfill = [&](NodeId node) {
    return std::ranges::any_of(cluster.ledger.state(node).allocations, [&](const Allocation* other) {
      return MemberOf(*other) && Backfilled(*MemberOf(*other), hold);
    });
  };
  if (std::ranges::none_of(nodes, has_backfill)) return overruns;
  Transaction txn(cluster.ledger);
  LiftLeaving(cluster, txn, &nodes);
  bool all_clear = true;
  for (const Placeholder& place : hold.places) {
    const NodeState& node = cluster.ledger.state(place.allocation.node);
    const Transaction::Savepoint mark = txn.mark();
    const size_t found = overruns.size();
    for (const Allocation* other : std::vector(node.allocations)) {
      if (!Crowded(node, place.allocation)) break;
      const Member* member = MemberOf(*other);
      if (!other->charged || !member || !Backfilled(*member, hold) || !Crowded(node, *other)) continue;
      if (const Time end = member->gang->DeclaredEnd(*member); end > cluster.now) {
        next = std::min(next, end);
        continue;
      }
      for (Member* companion : overruns.emplace_back(member->gang)->members) txn.Lift(companion->allocation);
    }
    if (!Crowded(node, place.allocation)) continue;
    all_clear = false;
    txn.RollBack(mark);
    overruns.resize(found);
  }
  return all_clear ? overruns : std::vector<Gang*>();
}

// The same for a hold on quota.
std::vector<Gang*> FindOverrunsOfQuota(Cluster& cluster, const Hold& hold, Time& next) {
  std::vector<Gang*> overruns;
  if (hold.interval.start <= hold.since) return overruns;
  Gang& owner = *GangOf(hold);
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, owner, txn);
  for (Gang& gang : cluster.cache.gangs()) {
    const auto borrower =
        std::ranges::find_if(gang.members, [&](const Member* member) { return Backfilled(*member, hold); });
    if (borrower == gang.members.end() || !hold.short_queue->Covers(*gang.queue)) continue;
    if (const Time end = gang.DeclaredEnd(**borrower); end > cluster.now) {
      next = std::min(next, end);
    } else if (QuotaRefusalFor(cluster, owner, hold.quota, Drain::kAfter)) {
      txn.Post(*gang.queue, gang.usage, -1);
      overruns.push_back(&gang);
    }
  }
  return QuotaRefusalFor(cluster, owner, hold.quota, Drain::kAfter) ? std::vector<Gang*>() : overruns;
}

// Sets aside the holds that the request could use, until they have about `enough` places, and plans with those.
std::optional<Plan> BackfillSome(Cluster& cluster, Gang& gang, GangRequest& request, PlacementProgress* progress,
                                 size_t enough, bool& lifted_all) {
  const Time end = BackfillEnd(cluster, gang);
  const bool declared = gang.terms.expected_runtime == gang.terms.max_runtime;
  const std::vector<ShapeCount> shapes = CountShapes(request.group.AllPods());
  // A hold's promise is lent with its nodes.
  const std::optional<QuotaRefusal> refusal = QuotaRefusalFor(cluster, gang, request.quota);
  Transaction lifts(cluster.ledger);
  std::vector<NodeId> nodes;
  bool any = false;
  lifted_all = true;
  const auto may_use = [&](const Hold& hold) {
    return hold.owner != &gang && hold.interval.start >= end && (declared || GangOf(hold));
  };
  for (Hold* hold : cluster.ledger.holds().StartingFrom(end)) {
    const bool lends_quota = refusal && !hold->quota.empty();
    if (!may_use(*hold) || (!lends_quota && !HasRoomFor(cluster, *hold, shapes))) continue;
    if (!refusal && nodes.size() >= enough) {
      lifted_all = false;
      break;
    }
    any = true;
    lifts.Lift(*hold);
    for (const NodeId node : hold->Nodes()) {
      nodes.push_back(node);
      // Those that take turns on the node are all in the way.
      for (Allocation* other : std::vector(cluster.ledger.state(node).allocations)) {
        if (other->hold && may_use(*other->hold)) lifts.Lift(*other);
      }
    }
  }
  if (!any) return std::nullopt;
  // A reservation's owner is better off on what was booked for it.
  if (!gang.wait->bookings.empty()) nodes.clear();
  std::optional<Plan> plan = PlanBinds(cluster, gang, request, std::move(nodes), lifted_all ? progress : nullptr);
  if (plan && declared) plan->promised_end = end;
  if (plan) plan->borrows_quota = refusal.has_value();
  return plan;
}

}  // namespace

Time BackfillEnd(const Cluster& cluster, const Gang& gang) {
  const bool may = gang.terms.expected_runtime && gang.terms.preemptible && gang.wait->late.empty();
  return may ? cluster.now + *gang.terms.expected_runtime : kNever;
}

bool BackfillsFirst(const Cluster& cluster, const Gang& gang) {
  constexpr int kFewHolds = 32;
  const Time end = BackfillEnd(cluster, gang);
  if (end == kNever) return true;
  const auto holds = cluster.ledger.holds().StartingFrom(end);
  return std::ranges::next(holds.begin(), kFewHolds, holds.end()) == holds.end();
}

std::optional<Time> LatestBackfillEnd(Cluster& cluster, const Gang& gang, const GangRequest& request) {
  auto holds = cluster.ledger.holds().StartingFrom(cluster.now + Duration{1});
  if (holds.empty()) return std::nullopt;
  const std::vector<ShapeCount> shapes = CountShapes(request.group.AllPods());
  const bool lacks_quota = QuotaRefusalFor(cluster, gang, request.quota).has_value();
  for (const Hold* hold : holds | std::views::reverse) {
    if (lacks_quota || HasRoomFor(cluster, *hold, shapes)) return hold->interval.start;
  }
  return std::nullopt;
}

std::optional<Plan> Backfill(Cluster& cluster, Gang& gang, GangRequest& request, PlacementProgress* progress) {
  const Time end = BackfillEnd(cluster, gang);
  if (end == kNever || cluster.ledger.holds().StartingFrom(end).empty()) return std::nullopt;
  bool lifted_all = false;
  const size_t enough = BackfillsFirst(cluster, gang) ? SIZE_MAX : 4 + 2 * request.members.size();
  std::optional<Plan> plan = BackfillSome(cluster, gang, request, progress, enough, lifted_all);
  if (plan || lifted_all) return plan;
  return BackfillSome(cluster, gang, request, progress, SIZE_MAX, lifted_all);
}

Time EvictOverruns(Cluster& cluster, Hold& hold, const PlanSink& apply) {
  if (hold.awaits != Hold::Awaits::kRunningWork) return kNever;
  // A starving gang can use its place as soon as it is clear, which may be before it was expected to be.
  Time next = kNever;
  for (Gang* gang : hold.short_queue ? FindOverrunsOfQuota(cluster, hold, next) : FindOverruns(cluster, hold, next)) {
    const Member& member =
        **std::ranges::find_if(gang->members, [](const Member* each) { return each->promised_end != kNever; });
    const std::string message =
        fmt::format("It ran past its max-runtime of {} on capacity held for {}",
                    FormatDuration(std::chrono::round<std::chrono::seconds>(gang->DeclaredEnd(member) - member.since)),
                    hold.owner->Title());
    if (!apply(PlanToEvictWhole(*gang, "BackfillOverrun", message))) next = std::min(next, cluster.now + kOverrunRetry);
    // What was evicted must not come straight back in.
    apply({.needed_sooner = std::pair(&hold, std::min(cluster.now, hold.interval.start))});
  }
  return next;
}

}  // namespace muster
