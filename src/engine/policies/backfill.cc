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
  // Each node of a reservation is of use by itself; a gang needs them all.
  return all_clear || !GangOf(hold) ? overruns : std::vector<Gang*>();
}

}  // namespace

Time BackfillEnd(const Cluster& cluster, const Gang& gang) {
  const bool may = gang.wishes().max_runtime && gang.terms.preemptible && gang.wait->late.empty();
  return may ? cluster.now + *gang.wishes().max_runtime : kNever;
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
  const std::vector<ShapeCount> shapes = CountShapes(request.group.AllPods());
  // A hold's promise is lent with its nodes.
  const bool lacks_quota = QuotaRefusalFor(cluster, gang, request.quota).has_value();
  Transaction lifts(cluster.ledger);
  std::vector<NodeId> nodes;
  for (Hold* hold : cluster.ledger.holds().StartingFrom(end)) {
    if (hold->owner == &gang || (!lacks_quota && !HasRoomFor(cluster, *hold, shapes))) continue;
    lifts.Lift(*hold);
    std::ranges::copy(hold->Nodes(), std::back_inserter(nodes));
  }
  if (nodes.empty()) return std::nullopt;
  // A reservation's owner is better off on what was booked for it.
  if (!gang.wait->bookings.empty()) nodes.clear();
  return PlanBinds(cluster, gang, request, std::move(nodes), progress);
}

Time EvictOverruns(Cluster& cluster, Hold& hold, const PlanSink& apply) {
  if (hold.awaits != Hold::Awaits::kRunningWork) return kNever;
  // A starving gang can use its place as soon as it is clear, which may be before it was expected to be.
  const Gang* starving = GangOf(hold);
  if (!starving && cluster.now < hold.interval.start) return hold.interval.start;
  Time next = kNever;
  for (Gang* gang : FindOverruns(cluster, hold, next)) {
    const std::string message =
        fmt::format("It ran past its max-runtime of {} on capacity held for {}",
                    FormatDuration(*gang->wishes().max_runtime), starving ? starving->Title() : "a reservation");
    if (!apply(PlanToEvictWhole(*gang, "BackfillOverrun", message))) next = std::min(next, cluster.now + kOverrunRetry);
    // What was evicted must not come straight back in.
    if (starving) apply({.needed_sooner = std::pair(&hold, cluster.now)});
  }
  return next;
}

}  // namespace muster
