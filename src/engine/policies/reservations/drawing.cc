#include "engine/policies/reservations/drawing.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// GPUs are booked and drawn by their number, whatever their route.
Resources WantedBy(const Shape& shape) {
  Resources wanted = shape.demands->requests;
  if (shape.claims.least_milli > 0)
    wanted.Set(kGpu, wanted.Get(kGpu) + (shape.claims.least_milli + kWholeGpu - 1) / kWholeGpu);
  return wanted;
}

void DrawOn(Cluster& cluster, const Booking& booking, NodeId node, Resources& left, std::vector<Booking::User>& users) {
  const Time opened = std::chrono::floor<std::chrono::seconds>(booking.spec.start.value_or(booking.spec.created));
  std::vector<const Member*> owners;
  for (const Allocation* allocation : cluster.ledger.state(node).allocations) {
    const Member* member = MemberOf(*allocation);
    if (!member || !member->ours || !booking.IsOwner(member->pod)) continue;
    if (member->draws_on_reservation ? IsUser(booking.users, member->pod.ref) : member->since >= opened)
      owners.push_back(member);
  }
  std::ranges::sort(owners, {}, [](const Member* member) { return std::tuple(member->since, member->serial); });
  ResourceNames& names = cluster.ledger.shapes().resources();
  for (const Member* owner : owners) {
    const Shape& shape = owner->shape();
    const bool by_devices =
        shape.claims.any
            ? std::ranges::any_of(shape.requests, [&](const Need& need) { return names.IsExtended(need.resource); })
            : shape.uses_devices;
    Booking::User user{.pod = owner->pod.ref, .covered = true};
    bool draws = false;
    for (const auto& [name, amount] : WantedBy(shape)) {
      const std::optional<int64_t> available = left.Find(name);
      if (available > 0) user.drawn.Set(name, std::min(amount, *available));
      if (name == kPods || names.IsExtended(names.Intern(name)) != by_devices) continue;
      draws |= available > 0;
      user.covered &= available ? *available >= amount : !by_devices;
    }
    if (!draws) continue;
    for (const auto& [name, amount] : user.drawn) left.Set(name, left.Get(name) - amount);
    users.push_back(std::move(user));
  }
}

// Work that cannot be preempted is already pinned in its own queue.
bool PinsItself(const Gang& gang, const QueueNode& queue) {
  const std::string& named = gang.wishes().queue;
  return !gang.terms.preemptible && (named.empty() || named == kDefaultQueue || gang.queue == &queue);
}

}  // namespace

bool IsUser(const std::vector<Booking::User>& users, const ObjectRef& pod) {
  return std::ranges::any_of(users,
                             [&](const Booking::User& user) { return user.pod.uid == pod.uid && user.pod == pod; });
}

Pod LikenessOf(const Booking& booking, const Shape& shape) {
  return {.ref = {.kind = "Pod", .ns = booking.spec.ref.ns, .name = booking.spec.ref.name}, .demands = shape.demands};
}

Drawing DrawDown(Cluster& cluster, Booking& booking, QueueNode& queue) {
  const Reservation& spec = booking.spec;
  Drawing drawing{.hold = {.label = Hold::Label::kReservation,
                           .awaits = Hold::Awaits::kRunningWork,
                           .owner = &booking,
                           .pinned = true,
                           .since = spec.created,
                           .interval = {spec.start.value_or(Time{}), spec.expiry},
                           .expires = spec.expiry,
                           .queue = &queue}};
  ReservationStatus& status = drawing.status;
  std::map<NodeId, Demands> by_node;
  for (const Booking::Place& place : booking.places) {
    if (!place.node) continue;
    status.nodes.push_back(cluster.ledger.nodes().name(*place.node));
    const auto [at, is_new] = by_node.try_emplace(*place.node, *place.shape->demands);
    if (!is_new) at->second.requests.Add(place.shape->demands->requests);
  }
  for (auto& [node, demands] : by_node) {
    if (cluster.now >= drawing.hold.interval.start) DrawOn(cluster, booking, node, demands.requests, drawing.users);
    status.left.Add(demands.requests);
    const ShapeRef shape = BookedShapeOn(cluster.ledger, node, std::move(demands));
    drawing.hold.places.emplace_back(LikenessOf(booking, *shape), shape).allocation.node = node;
  }
  // What is drawn stays pinned, as it comes back to the reservation.
  Resources pinned;
  for (const Booking::User& user : drawing.users) {
    status.users.push_back(user.pod.name);
    status.used.Add(user.drawn);
    if (!PinsItself(*cluster.cache.Find(user.pod)->gang, queue)) pinned.Add(user.drawn);
  }
  drawing.hold.drawn.Add(Account::kPinned, Quota::Of(pinned, cluster.ledger.shapes().resources()));
  if (!status.nodes.empty()) status.queue = spec.queue;
  std::ranges::sort(status.users);
  status.used.Erase(kPods);
  status.left.Erase(kPods);
  return drawing;
}

}  // namespace muster
