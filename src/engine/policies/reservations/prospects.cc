#include "engine/policies/reservations/prospects.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

namespace muster {

namespace {

// Whole nodes are an administrator's, and come before all, maintenance first. Then those that have been sure the
// longest.
bool IsSenior(const Booking& a, const Booking& b) {
  const auto order = [](const Booking& each) {
    return std::tuple(!each.spec.nodes, each.spec.nodes && each.spec.has_owners, each.booked_at.value_or(kNever),
                      each.spec.created, each.spec.ref.Path());
  };
  return order(a) < order(b);
}

bool TakePlaces(const Cluster& cluster, const Booking& booking, NodeId node, Capacity& left) {
  const NodeState& state = cluster.ledger.state(node);
  bool fits = true;
  for (const Booking::Place& place : booking.places) {
    if (place.node == node) fits &= TakeRoom(state, left, *place.ShapeOn(state));
  }
  return fits;
}

std::string TitleOfOccupant(const Allocation& allocation) {
  if (allocation.hold) return allocation.hold->owner->Title();
  const Member* member = MemberOf(allocation);
  return member && member->gang ? member->gang->Title() : "pod " + allocation.pod->ref.Path();
}

class NodeProspect {
 public:
  using Test = bool (*)(const Cluster&, const Booking&, const Member&);

  NodeProspect(const Cluster& cluster, const Booking& booking, NodeId node, Test goes)
      : cluster_(cluster), booking_(booking), node_(node) {
    for (const Booking* other : cluster.calendar.On(node)) {
      if (other != &booking && IsSenior(*other, booking) && Overlap(*other, booking)) seniors_.push_back(other);
    }
    for (const Allocation* allocation : cluster.ledger.state(node).allocations) {
      if (Stays(*allocation, goes)) staying_.push_back(allocation);
    }
  }

  bool Fits(const Shape* newcomer) const {
    if (booking_.spec.nodes) return staying_.empty() && !newcomer;
    const NodeState& state = cluster_.ledger.state(node_);
    Capacity left = state.empty;
    for (const Allocation* allocation : staying_) left.Apply(*allocation, -1);
    if (newcomer) TakeRoom(state, left, *newcomer);
    const auto fits_at = [&](Time time) {
      Capacity then = left;
      for (const Booking* senior : seniors_) {
        if (senior->spec.recurrence || booking_.spec.recurrence || senior->window.Contains(time))
          TakePlaces(cluster_, *senior, node_, then);
      }
      return TakePlaces(cluster_, booking_, node_, then);
    };
    return fits_at(booking_.window.start) && std::ranges::all_of(seniors_, [&](const Booking* senior) {
             return fits_at(std::max(senior->window.start, booking_.window.start));
           });
  }

  std::set<std::string> Titles() const {
    std::set<std::string> titles;
    for (const Booking* senior : booking_.spec.nodes ? std::vector<const Booking*>() : seniors_)
      titles.insert(senior->Title());
    // Other schedulers' daemons are on every node, and are named only if nothing else is there.
    for (const bool daemons : {false, true}) {
      if (daemons && !titles.empty()) break;
      for (const Allocation* allocation : staying_) {
        if (IsDaemon(*allocation) == daemons) titles.insert(TitleOfOccupant(*allocation));
      }
    }
    return titles;
  }

 private:
  static bool IsDaemon(const Allocation& allocation) {
    return MemberOf(allocation) && !MemberOf(allocation)->ours && !allocation.shape->uses_devices;
  }

  bool Stays(const Allocation& allocation, Test goes) const {
    if (const Hold* hold = allocation.hold) {
      // Other reservations are counted by their places, and a starving gang comes after them.
      if (hold->awaits == Hold::Awaits::kRunningWork) return false;
      return hold->pinned || !(booking_.spec.preempt || hold->since >= booking_.booked_at.value_or(kNever));
    }
    const Member* member = MemberOf(allocation);
    if (!member) return !allocation.held && !booking_.spec.preempt;
    if (booking_.spec.nodes && IsDaemon(allocation)) return false;
    const auto draws_on = [member](const Booking* senior) { return senior->active && IsOwnWork(*senior, *member); };
    return !IsOwnWork(booking_, *member) && !goes(cluster_, booking_, *member) &&
           (booking_.spec.nodes || std::ranges::none_of(seniors_, draws_on));
  }

  const Cluster& cluster_;
  const Booking& booking_;
  NodeId node_;
  std::vector<const Booking*> seniors_;  // That it overlaps.
  std::vector<const Allocation*> staying_;
};

bool BudgetAllows(const Cluster& cluster, const Member& member) {
  const std::array<Member*, 1> victims = {MemberOf(member.allocation)};
  return EvictionLimits::Allowance(cluster.eviction_limits).Covers(victims);
}

}  // namespace

bool IsOwnWork(const Booking& booking, const Member& member) {
  return member.ours && booking.IsOwner(member.pod) &&
         (booking.spec.nodes || member.since >= std::chrono::floor<std::chrono::seconds>(booking.spec.created));
}

bool CanBeCleared(const Cluster& cluster, const Booking& booking, const Member& member) {
  if (member.leaving()) return booking.window.start > cluster.now || member.Draining(cluster.now);
  if (!member.ours || !member.gang->queue) return false;
  const Gang& gang = *member.gang;
  const Time start = booking.window.start;
  const bool yields = gang.terms.preemptible && !gang.terms.exempt && !member.draws_on_reservation;
  // A declared end is relied on only where it can be enforced, and had not passed when the reservation was made.
  const Time end = member.placed ? gang.DeclaredEnd(member) : kNever;
  const bool ends = end <= start && (member.promised_end != kNever || (yields && end > booking.spec.created));
  const bool is_limited = gang.queue->max_runtime && gang.started != kNever &&
                          gang.started + *gang.queue->max_runtime + GraceOf(member) <= start;
  return (ends || is_limited || (yields && (booking.spec.preempt || gang.terms.ended))) &&
         BudgetAllows(cluster, member);
}

bool MustGiveWay(const Cluster& cluster, const Booking& booking, const Member& member) {
  if (CanBeCleared(cluster, booking, member)) return true;
  const auto is_for_same_time = [&](const Booking* other) {
    return other->active && IsOwnWork(*other, member) && Overlap(*other, booking);
  };
  const bool on_its_terms = booking.booked_at && (member.since >= *booking.booked_at ||
                                                  cluster.history.HasMark(Mark::kBrokeWord, member.pod.ref.uid));
  return member.ours && member.bound() && on_its_terms && BudgetAllows(cluster, member) &&
         std::ranges::none_of(cluster.calendar.On(member.allocation.node), is_for_same_time);
}

std::set<std::string> InTheWayOn(const Cluster& cluster, const Booking& booking, NodeId node) {
  const NodeProspect prospect(cluster, booking, node, MustGiveWay);
  return prospect.Fits(nullptr) ? std::set<std::string>() : prospect.Titles();
}

const Booking* RivalForWholeNodes(const Cluster& cluster, const Booking& booking) {
  if (!booking.spec.nodes || !booking.spec.has_owners) return nullptr;
  for (const NodeId node : booking.Nodes()) {
    for (const Booking* other : cluster.calendar.On(node)) {
      if (other != &booking && IsSenior(*other, booking) && Overlap(*other, booking)) return other;
    }
  }
  return nullptr;
}

bool HasRoomBeside(const Cluster& cluster, const Booking& booking, NodeId node, const Shape& newcomer) {
  return NodeProspect(cluster, booking, node, CanBeCleared).Fits(&newcomer);
}

bool TakeRoom(const NodeState& node, Capacity& left, const Shape& shape) {
  const bool fits = Room(node, left, shape) > 0;
  for (const Need& need : shape.requests) left.amounts.Add(need.resource, -need.amount);
  left.amounts.Add(kGpuId, -left.NamedInstead(shape));
  int wanted = shape.direct_gpus().count;
  for (size_t i = 0; i < node.devices.size() && wanted > 0; ++i) {
    if (PodsOn(node, left, shape, i) == 0) continue;
    left.gpu_milli[i] -= *ShareOn(node.devices[i], shape);
    --wanted;
  }
  return fits;
}

}  // namespace muster
