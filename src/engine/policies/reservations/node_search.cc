#include "engine/policies/reservations/node_search.h"

#include <algorithm>
#include <map>

#include "engine/policies/reservations/drawing.h"
#include "engine/policies/reservations/layout.h"
#include "engine/policies/reservations/prospects.h"

namespace muster {

namespace {

// GPUs of no class are booked on the first route whose nodes could have enough.
const ShapeRef& ShapeToSeek(Cluster& cluster, const Booking::Place& place, int64_t count) {
  if (place.route) return place.shapes[Index(*place.route)];
  const auto could_take = [&](const ShapeRef& shape) {
    return cluster.placer.rankings().RoomWhenEmpty(shape).on_suited_nodes >= count;
  };
  const auto* const found = std::ranges::find_if(place.shapes, could_take);
  return found == place.shapes.end() ? place.shapes[0] : *found;
}

}  // namespace

BookingSearch::BookingSearch(Cluster& cluster, const Booking& booking, const std::vector<Booking::Place*>& wanted)
    : cluster_(cluster), booking_(booking), wanted_(wanted), txn_(cluster.ledger) {
  std::map<const Shape*, int64_t> counts;
  for (const Booking::Place* place : wanted) ++counts[place->shapes[0].get()];
  for (const Booking::Place* place : wanted) {
    const ShapeRef& shape = ShapeToSeek(cluster, *place, counts[place->shapes[0].get()]);
    group_.pods.push_back({&placeholders_.emplace_back(LikenessOf(booking, *shape), shape).allocation});
    const auto is_other_route = [&](const ShapeRef& other) {
      return other != shape && cluster.placer.rankings().RoomWhenEmpty(other).on_suited_nodes > 0;
    };
    has_several_routes_ |= !place->route && std::ranges::any_of(place->shapes, is_other_route);
    if (suited_ || place->route != GpuRoute::kDra) continue;
    suited_.emplace();
    ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
      if (SuitsPlace(cluster, *place, node)) suited_->push_back(node);
    });
  }

  for (const auto& [path, other] : cluster.calendar.all()) {
    if (!other.lent || (&other != &booking && !Overlap(other, booking))) continue;
    if (&other != &booking) lent_rivals_.insert(other.Title());
    for (const Booking::Place& place : other.places) {
      if (!place.node) continue;
      const ShapeRef& shape = place.ShapeOn(cluster.ledger.state(*place.node));
      Allocation& allocation = placeholders_.emplace_back(LikenessOf(other, *shape), shape).allocation;
      allocation.node = *place.node;
      allocation.held = true;
      allocation.interval = other.window;
      ChooseBookedGpus(cluster, other, allocation);
      txn_.Charge(allocation);
    }
  }
}

void BookingSearch::LiftOtherTimes(NodeId node, Transaction& txn) {
  for (Allocation* other : std::vector(cluster_.ledger.state(node).allocations)) {
    const auto* rival = other->hold ? dynamic_cast<const Booking*>(other->hold->owner) : nullptr;
    if (rival && rival != &booking_ && !Overlap(*rival, booking_)) txn.Lift(*other);
  }
}

void BookingSearch::LiftClearable(NodeId node, Transaction& txn) {
  for (Allocation* other : std::vector(cluster_.ledger.state(node).allocations)) {
    if (MemberOf(*other) && CanBeCleared(cluster_, booking_, *MemberOf(*other))) txn.Lift(*other);
  }
}

std::optional<std::vector<NodeId>> BookingSearch::OnIdleNodes() {
  // What is left of a node is worked out from all its holds at each change, so they are not piled on a few.
  constexpr size_t kMostOnANode = 8;
  const size_t most_nodes = 32 + 2 * group_.pods.size();
  std::vector<NodeId> shared;
  const auto overlaps = [this](const Booking* other) { return other->spec.nodes || Overlap(*other, booking_); };
  for (const auto& [node, bookings] : cluster_.calendar.by_node()) {
    if (bookings.size() < kMostOnANode && std::ranges::none_of(bookings, overlaps)) shared.push_back(node);
    if (shared.size() == most_nodes) break;
  }
  Transaction txn(cluster_.ledger);
  for (const NodeId node : shared) {
    LiftOtherTimes(node, txn);
    if (!booking_.spec.preempt) LiftClearable(node, txn);
  }
  if (std::optional<std::vector<NodeId>> nodes = shared.empty() ? std::nullopt : Place(&shared)) return nodes;
  return Place(nullptr);
}

std::optional<std::vector<NodeId>> BookingSearch::OnClearableNodes() {
  Transaction txn(cluster_.ledger);
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId node) {
    LiftOtherTimes(node, txn);
    LiftClearable(node, txn);
  });
  return Place(nullptr);
}

std::optional<std::vector<NodeId>> BookingSearch::BehindRunningWork(Forecaster& forecaster) {
  // These stay set aside, so that a reason which is given afterwards does not blame them.
  for (const auto& [node, bookings] : cluster_.calendar.by_node()) LiftOtherTimes(node, txn_);
  const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide << booking_.pauses);
  if (!forecaster.Place(group_)) {
    ran_out_ |= cluster_.work.exhausted();
    return std::nullopt;
  }
  std::vector<NodeId> nodes = Found();
  const auto suits = [this](NodeId node) { return InScope(suited_ ? &*suited_ : nullptr, node); };
  return std::ranges::all_of(nodes, suits) ? std::optional(std::move(nodes)) : std::nullopt;
}

std::optional<std::vector<NodeId>> BookingSearch::Place(Scope scope) {
  const std::vector<NodeId> nodes = suited_ ? Intersection(*suited_, scope) : std::vector<NodeId>();
  const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide << booking_.pauses);
  Transaction txn(cluster_.ledger);
  if (cluster_.placer.Place(group_, txn, suited_ ? &nodes : scope)) return Found();
  ran_out_ |= cluster_.work.exhausted();
  return has_several_routes_ && !ran_out_ ? PlaceAcrossRoutes(scope) : std::nullopt;
}

// Each place by itself, on the first route that has room for it.
std::optional<std::vector<NodeId>> BookingSearch::PlaceAcrossRoutes(Scope scope) {
  std::list<Placeholder> tried;
  Transaction txn(cluster_.ledger);
  std::vector<NodeId> nodes;
  for (const Booking::Place* place : wanted_) {
    const auto takes_it = [&](const ShapeRef& shape) {
      if (place->route && shape != place->shapes[Index(*place->route)]) return false;
      Allocation& allocation = tried.emplace_back(LikenessOf(booking_, *shape), shape).allocation;
      return cluster_.placer.Place({.pods = {{&allocation}}}, txn, scope) &&
             SuitsPlace(cluster_, *place, allocation.node);
    };
    if (std::ranges::none_of(place->shapes, takes_it)) {
      ran_out_ |= cluster_.work.exhausted();
      return std::nullopt;
    }
    nodes.push_back(tried.back().allocation.node);
  }
  return nodes;
}

std::vector<NodeId> BookingSearch::Found() const {
  std::vector<NodeId> nodes;
  nodes.reserve(group_.pods.size());
  for (const PodRequest& pod : group_.pods) nodes.push_back(pod.allocation->node);
  return nodes;
}

}  // namespace muster
