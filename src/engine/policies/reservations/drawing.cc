#include "engine/policies/reservations/drawing.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/policies/reservations/prospects.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// GPUs are booked and drawn by their number, whatever their route.
Resources WantedBy(const Shape& shape) {
  Resources wanted = shape.demands->requests;
  const int64_t gpus = (shape.claims.least_milli + kWholeGpu - 1) / kWholeGpu + shape.direct_gpus().count;
  if (gpus > 0) wanted.Set(kGpu, wanted.Get(kGpu) + gpus);
  return wanted;
}

void DrawOn(Cluster& cluster, const Booking& booking, NodeId node, Resources& left, std::vector<Booking::User>& users) {
  std::vector<const Member*> owners;
  for (const Allocation* allocation : cluster.ledger.state(node).allocations) {
    const Member* member = MemberOf(*allocation);
    if (!member || !IsOwnWork(booking, *member) || IsUser(users, member->pod.ref)) continue;
    if (!member->draws_on_reservation || IsUser(booking.users, member->pod.ref)) owners.push_back(member);
  }
  std::ranges::sort(owners, {}, [](const Member* member) { return std::tuple(member->since, member->serial); });
  ResourceNames& names = cluster.ledger.shapes().resources();
  std::set<int> devices;
  for (const Member* owner : owners) {
    const Shape& shape = owner->shape();
    const bool by_devices =
        shape.claims.any
            ? std::ranges::any_of(shape.requests, [&](const Need& need) { return names.IsExtended(need.resource); })
            : shape.uses_devices;
    Booking::User user{.pod = owner->pod.ref, .covered = true};
    Resources wanted = WantedBy(shape);
    // Owners that share a device draw it once between them.
    const auto is_drawn = [&](const GpuGrant& gpu) { return !devices.insert(gpu.index).second; };
    const int64_t shared = std::ranges::count_if(owner->allocation.grants.gpus, is_drawn);
    if (shared > 0) wanted.Set(kGpu, wanted.Get(kGpu) - shared);
    bool draws = shared > 0;
    for (const auto& [name, amount] : wanted) {
      if (amount == 0) continue;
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

void ChooseBookedGpus(const Cluster& cluster, const Booking& booking, Allocation& place) {
  enum Standing : uint8_t { kShared, kOwn, kFree, kClearable, kTaken, kUnusable };
  const NodeState& node = cluster.ledger.state(place.node);
  const size_t count = place.shape->direct_gpus().count;
  if (count == 0) return;
  std::vector<std::pair<Standing, int>> devices;
  devices.reserve(node.devices.size());
  for (size_t i = 0; i < node.devices.size(); ++i)
    devices.emplace_back(ShareOn(node.devices[i], *place.shape) ? kFree : kUnusable, i);

  const auto mark = [&](const Allocation& other, Standing standing, auto overrides) {
    for (const GpuGrant& gpu : other.grants.gpus) {
      if (gpu.index >= 0 && overrides(devices[gpu.index].first)) devices[gpu.index].first = standing;
    }
  };
  for (const Allocation* other : node.allocations) {
    const Member* member = MemberOf(*other);
    const auto* rival = other->hold ? dynamic_cast<const Booking*>(other->hold->owner) : nullptr;
    const bool is_own_work = member && IsOwnWork(booking, *member);
    if (rival == &booking || (is_own_work && !booking.active)) {
      mark(*other, kOwn, [](Standing was) { return was < kTaken; });
    } else if (rival && !Overlap(*rival, booking)) {
      mark(*other, kShared, [](Standing was) { return was == kFree || was == kClearable; });
    } else if (member ? !is_own_work && MustGiveWay(cluster, booking, *member)
                      : other->hold && other->hold->queues_for_capacity()) {
      mark(*other, kClearable, [](Standing was) { return was == kFree; });
    } else {
      mark(*other, kTaken, [](Standing was) { return was != kUnusable; });
    }
  }
  // It stays on those that it has, so that work which has borrowed them does not drive it from one to the next.
  std::ranges::sort(devices, {}, [](const auto& device) { return std::pair(device.first != kOwn, device); });
  devices.resize(std::min(devices.size(), count));
  std::ranges::sort(devices, {}, [](const auto& device) { return device.second; });
  for (const auto& [standing, index] : devices)
    place.grants.gpus.push_back({index, kWholeGpu, node.inventory->gpus[index].uuid});
}

Drawing DrawDown(Cluster& cluster, Booking& booking) {
  const Reservation& spec = booking.spec;
  Drawing drawing{.hold = {.label = Hold::Label::kReservation,
                           .awaits = Hold::Awaits::kRunningWork,
                           .owner = &booking,
                           .pinned = true,
                           .since = spec.created,
                           .interval = booking.window,
                           .queue = booking.queue}};
  ReservationStatus& status = drawing.status;
  std::map<std::pair<NodeId, std::string_view>, std::pair<Demands, GpuRoute>> by_node_and_class;
  for (const Booking::Place& place : booking.places) {
    if (!place.node) continue;
    status.nodes.push_back(cluster.ledger.nodes().name(*place.node));
    const GpuRoute route = place.route.value_or(BookedRouteOf(cluster.ledger.state(*place.node)));
    const auto [at, is_new] =
        by_node_and_class.try_emplace({*place.node, place.demands().gpu_class}, place.demands(), route);
    if (!is_new) at->second.first.requests.Add(place.demands().requests);
  }
  const bool started = cluster.now >= booking.window.start;
  for (auto& [key, booked] : by_node_and_class) {
    auto& [demands, route] = booked;
    if (started) DrawOn(cluster, booking, key.first, demands.requests, drawing.users);
    status.left.Add(demands.requests);
    if (booking.lent) continue;
    const ShapeRef shape = BookedShape(cluster.ledger, std::move(demands), route);
    Allocation& place = drawing.hold.places.emplace_back(LikenessOf(booking, *shape), shape).allocation;
    place.node = key.first;
    ChooseBookedGpus(cluster, booking, place);
  }

  // What is drawn stays pinned, as it comes back to the reservation.
  Resources pinned;
  for (const Booking::User& user : drawing.users) {
    status.users.push_back(user.pod.name);
    status.used.Add(user.drawn);
    if (!spec.nodes && !PinsItself(*cluster.cache.Find(user.pod)->gang, *booking.queue)) pinned.Add(user.drawn);
  }
  drawing.hold.drawn.Add(Account::kPinned, Quota::Of(pinned, cluster.ledger.shapes().resources()));
  if (!started || spec.nodes) {
    drawing.hold.pinned = false;
    drawing.hold.drawn = booking.promise.pinned;
    Quota& promised = drawing.hold.promised.emplace();
    for (const Usage::Posting& posting : booking.promise.taken.postings) promised.Add(posting.resource, posting.amount);
  }
  if (!status.nodes.empty()) status.queue = spec.queue;
  std::ranges::sort(status.users);
  status.used.Erase(kPods);
  status.left.Erase(kPods);
  return drawing;
}

}  // namespace muster
