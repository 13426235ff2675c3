#include "engine/policies/shared/gang_view.h"

#include <algorithm>
#include <vector>

#include "engine/gangs/booking.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/policies/shared/lead.h"
#include "engine/quota/queue_tree.h"

namespace muster {

namespace {

// Whether a gang that started now would be stopped at once for a reservation that starts then.
bool IsTooLateBefore(const Cluster& cluster, const Gang& gang, Time start) {
  if (start - cluster.now > kLongestLead || (gang.queued_runtime && cluster.now + *gang.queued_runtime <= start))
    return false;
  return std::ranges::any_of(gang.members, [&](const Member* member) {
    return member->pending() && start - cluster.now <= LeadOf(*member, cluster.settings);
  });
}

// They take their turn on the same nodes and quota, so an owner that stays within what is booked passes them.
void LiftLaterReservations(Cluster& cluster, const Gang& gang, const Booking& booking, Transaction& txn) {
  int64_t beyond = 0;
  for (const Member* member : gang.wait->required) beyond += member->shape().gpu_milli;
  for (const Placeholder& place : booking.hold->places) beyond -= place.allocation.shape->gpu_milli;
  if (beyond > 0) return;
  const auto is_later = [&](const Hold* hold) {
    return hold && !hold->lifted && !GangOf(*hold) && hold->interval.start >= booking.window.end &&
           !IsTooLateBefore(cluster, gang, hold->interval.start);
  };
  for (const Placeholder& place : booking.hold->places) {
    for (Allocation* other : std::vector(cluster.ledger.state(place.allocation.node).allocations)) {
      if (is_later(other->hold)) txn.Lift(*other);
    }
  }
  if (!gang.queue->bounded() || &booking != gang.wait->bookings.front()) return;
  for (Hold* later : cluster.ledger.holds().StartingFrom(booking.window.end)) {
    if (is_later(later)) txn.LiftPromise(*later);
  }
}

// A gang that waits for its turn at a quota is promised more than the queue has. What others were promised comes first.
void LiftTurnsAtQuota(Cluster& cluster, const Gang& gang, bool has_hold, Transaction& txn) {
  const auto in_turn = cluster.ledger.holds().InTurnForQuota();
  if (in_turn.empty()) return;
  const auto has_room = [&] { return !QuotaRefusalFor(cluster, gang, gang.hold->quota, Drain::kAfter); };
  const bool had_room = has_hold && has_room();
  const Transaction::Savepoint mark = txn.mark();
  for (Hold* waiting : in_turn) txn.Lift(*waiting);
  // Without its promise, a queue has more of its reserved quota unused, which is then kept from everyone else.
  if (had_room && !has_room()) txn.RollBack(mark);
}

}  // namespace

void LiftOwnHolds(Cluster& cluster, Gang& gang, Transaction& txn) {
  Holds& holds = cluster.ledger.holds();
  if (holds.empty()) return;
  // A spare member must leave the late members their places.
  const bool own = gang.hold && (gang.phase != GangPhase::kGrowing || !gang.holds_for_late_members());
  if (own) txn.Lift(*gang.hold);
  if (own ? !gang.hold->places.empty() : !gang.wait->bookings.empty()) LiftTurnsAtQuota(cluster, gang, own, txn);
  for (const Member* member : gang.wait->required.empty() ? gang.members : gang.wait->required) {
    if (member->migration && member->migration->hold) txn.Lift(*member->migration->hold);
  }
  for (const Booking* booking : gang.wait->bookings) {
    if (!booking->hold) continue;
    txn.Lift(*booking->hold);
    LiftLaterReservations(cluster, gang, *booking, txn);
  }
}

bool ComesLateToBooking(const Cluster& cluster, const Gang& gang) {
  return std::ranges::any_of(
      gang.wait->bookings, [&](const Booking* booking) { return IsTooLateBefore(cluster, gang, booking->window.end); });
}

void LiftLeaving(Cluster& cluster, Transaction& txn, Scope scope) {
  const auto lift = [&](Member* member) {
    if (member && member->Draining(cluster.now)) txn.Lift(member->allocation);
  };
  if (!scope) {
    for (const auto& [serial, member] : cluster.cache.leaving()) lift(member);
    return;
  }
  for (const NodeId node : *scope) {
    for (const Allocation* allocation : std::vector(cluster.ledger.state(node).allocations))
      lift(MemberOf(*allocation));
  }
}

std::optional<QuotaRefusal> RefusalOnAnyCluster(Cluster& cluster, Gang& gang, const Quota& quota) {
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, gang, txn);
  std::optional<QuotaRefusal> refusal = QuotaRefusalFor(cluster, gang, quota);
  // The root is asked last, and before anything is asked about work that cannot be preempted.
  if (refusal && !refusal->queue->parent && !gang.terms.preemptible)
    refusal = cluster.ledger.queues().RefusalToPin(*gang.queue, quota);
  return refusal && refusal->queue->parent ? refusal : std::nullopt;
}

std::optional<Reason> DiagnoseMinResources(Cluster& cluster, Gang& gang) {
  const Quota& quota = gang.wait->min_resources;
  // A gang with a hold has passed, and work may have been evicted for it since.
  if (quota.empty() || gang.hold) return std::nullopt;
  // Where the cluster can grow, its size is no reason to keep an operator from creating the pods.
  if (cluster.settings.autoscaler != Autoscaler::kNone && gang.phase == GangPhase::kAwaitingAdmission) {
    const std::optional<QuotaRefusal> limit = RefusalOnAnyCluster(cluster, gang, quota);
    if (!limit) return std::nullopt;
    return Reason{.code = ReasonCode::kQuotaExceeded, .quota = limit, .by_min_resources = true};
  }
  std::optional<QuotaRefusal> refusal = cluster.ledger.queues().Oversize(quota);
  if (!refusal) {
    Transaction txn(cluster.ledger);
    LiftOwnHolds(cluster, gang, txn);
    refusal = QuotaRefusalFor(cluster, gang, quota);
  }
  return refusal ? std::optional(Reason{.code = ReasonCode::kQuotaExceeded, .quota = refusal, .by_min_resources = true})
                 : std::nullopt;
}

Reason DiagnosePlacement(Cluster& cluster, const GroupRequest& group) {
  const std::vector<PodRequest> pods = group.AllPods();
  const std::vector<ShapeCount> shapes = CountShapes(pods);
  Reason reason{.code = ReasonCode::kInsufficientCapacity, .shortage = cluster.placer.FindShortage(shapes)};
  if (reason.shortage) {
    reason.constrained =
        std::ranges::any_of(pods, [](const PodRequest& pod) { return pod.allocation->pod->relations != nullptr; });
    return reason;
  }
  for (const ShapeCount& item : shapes) reason.unarranged.push_back(item.shape);
  reason.constrained = cluster.placer.Constrained(pods);
  reason.needs_company =
      std::ranges::any_of(pods, [](const PodRequest& pod) { return NeedsCompany(*pod.allocation->pod); });
  if (reason.constrained) reason.code = ReasonCode::kConstraintsUnmet;
  return reason;
}

Reason Diagnose(Cluster& cluster, Gang& gang, const GangRequest& request) {
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, gang, txn);
  Reason reason = DiagnosePlacement(cluster, request.group);
  reason.quota = QuotaRefusalFor(cluster, gang, request.quota);
  // Nodes of another class may yet come.
  reason.steered =
      reason.quota && cluster.ledger.resources().name(reason.quota->resource).starts_with(kClassResourcePrefix);
  if (request.steered) {
    reason.steered = true;
    reason.spent_guarantees.push_back(request.steered->queue);
    if (!reason.quota && !reason.shortage) reason.quota = request.steered;
  }
  if (reason.quota) reason.code = ReasonCode::kQuotaExceeded;
  for (const QueueNode* up = gang.queue; up->parent && gang.terms.may_preempt; up = up->parent) {
    if (cluster.settings.preemption.fair_share ||
        (!up->guarantee.empty() && !cluster.ledger.queues().Guarantees(*up, request.quota, /*adding=*/true)))
      reason.spent_guarantees.push_back(up);
  }
  return reason;
}

bool HoldStands(Cluster& cluster, Hold& hold) {
  const bool overlaps = hold.awaits == Hold::Awaits::kRunningWork;
  Transaction txn(cluster.ledger);
  for (NodeId node : overlaps ? std::vector<NodeId>() : hold.Nodes()) {
    // Holds that wait for pods to go overlap others by design, and so take nothing from this one.
    for (Allocation* other : std::vector(cluster.ledger.state(node).allocations)) {
      if (other->held ? other->hold != &hold : MemberOf(*other)->leaving()) txn.Lift(*other);
    }
  }
  return std::ranges::all_of(hold.places, [&](const Placeholder& place) {
    const Allocation& allocation = place.allocation;
    const NodeState& node = cluster.ledger.state(allocation.node);
    const auto usable = [&](const GpuGrant& gpu) { return gpu.index >= 0 && node.devices[gpu.index].usable; };
    return cluster.ledger.Filter(allocation.node, *allocation.shape).suited() &&
           Room(node, node.empty, *allocation.shape) > 0 && std::ranges::all_of(allocation.grants.gpus, usable) &&
           (overlaps || !Overdrawn(node, allocation));
  });
}

}  // namespace muster
