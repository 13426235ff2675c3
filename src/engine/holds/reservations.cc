#include "engine/holds/reservations.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "engine/gangs/terms.h"
#include "engine/holds/backfill.h"
#include "engine/holds/keeping.h"
#include "engine/reports/explanation.h"

namespace muster {
namespace {

// Looking for a place costs O(pods), so one that found none does not look again at every change.
constexpr Duration kBookingRetry = std::chrono::seconds(1);

bool SameShapes(const Reservation& a, const Reservation& b) {
  return std::ranges::equal(a.shapes, b.shapes, [](const Reservation::Places& x, const Reservation::Places& y) {
    return x.count == y.count && *x.demands == *y.demands;
  });
}

// Owners look at reservations when they are surveyed.
void TouchOwners(Cluster& cluster, const Booking& booking) {
  for (Gang& gang : cluster.roster.gangs()) {
    const bool owns =
        std::ranges::any_of(gang.members, [&](const Member* member) { return booking.IsOwner(member->pod); });
    if (owns || (gang.wait && std::ranges::count(gang.wait->bookings, &booking) > 0)) cluster.roster.Touch(gang);
  }
}

void MarkUsers(Cluster& cluster, Booking& booking, std::vector<ObjectRef> users) {
  const auto mark = [&](const std::vector<ObjectRef>& refs, const std::vector<ObjectRef>& except, bool draws) {
    for (const ObjectRef& ref : refs) {
      Member* member = std::ranges::count(except, ref) > 0 ? nullptr : cluster.roster.Find(ref);
      if (!member) continue;
      member->draws_on_reservation = draws;
      if (member->gang) cluster.roster.Touch(*member->gang);
    }
  };
  mark(booking.users, users, false);
  mark(users, booking.users, true);
  booking.users = std::move(users);
}

void Cancel(Cluster& cluster, Booking& booking) {
  if (booking.hold) cluster.holds.End(*std::exchange(booking.hold, nullptr), cluster.now);
  MarkUsers(cluster, booking, {});
  if (std::exchange(booking.active, false)) TouchOwners(cluster, booking);
  booking.booked = false;
}

class Keeper {
 public:
  Keeper(Cluster& cluster, Booking& booking) : cluster_(cluster), booking_(booking), spec_(booking.spec) {}

  void Run() {
    ReservationStatus status = Work();
    booking_.stale = false;
    booking_.seen = cluster_.ledger.version();
    for (Time time : {spec_.start.value_or(kNever), spec_.expiry}) {
      if (time > cluster_.now) timer_ = std::min(timer_, time);
    }
    booking_.timer = timer_;
    if (status == spec_.status) return;
    if (status.phase == ReservationStatus::Phase::kExpired) {
      cluster_.decisions.emplace_back(Notice{spec_.ref, false, "HoldExpired", "The reservation has expired"});
    }
    spec_.status = status;
    cluster_.decisions.emplace_back(ReportReservation{spec_.ref, std::move(status)});
  }

 private:
  using Phase = ReservationStatus::Phase;

  ReservationStatus Work() {
    const QueueChoice choice = ChooseQueue(cluster_, spec_.ref.ns, spec_.queue, /*is_hint=*/false);
    queue_ = choice.queue;
    if (booking_.hold) cluster_.holds.MoveTo(*booking_.hold, queue_, cluster_.now);
    const bool expired = cluster_.now >= spec_.expiry;
    if (expired || !spec_.problem.empty() || (!choice.refusal.empty() && !booking_.booked)) {
      Cancel(cluster_, booking_);
      if (expired) return {.phase = Phase::kExpired};
      return {.message = spec_.problem.empty() ? "reservation " + choice.refusal : spec_.problem};
    }
    DropLostPlaces();
    ReservationStatus status;
    if (!booking_.booked) status.message = FindPlaces();
    Draw(status);
    const bool active = cluster_.now >= spec_.start.value_or(cluster_.now) && !status.nodes.empty();
    if (std::exchange(booking_.active, active) != active) TouchOwners(cluster_, booking_);
    if (booking_.hold) timer_ = std::min(timer_, EvictOverruns(cluster_, *booking_.hold));
    if (!booking_.booked) return status;
    const auto crowded = [&](const Standin& place) {
      return Overdrawn(cluster_.ledger.state(place.entry.node), place.entry);
    };
    if (active && booking_.hold && std::ranges::any_of(booking_.hold->places, crowded)) {
      status.message = "waits for running work on its nodes to end";
    } else {
      status.phase = active ? Phase::kActive : Phase::kBooked;
    }
    return status;
  }

  void DropLostPlaces() {
    for (Booking::Place& place : booking_.places) {
      if (!place.node) continue;
      const NodeState& node = cluster_.ledger.state(*place.node);
      if (Judge(cluster_.ledger, cluster_.settings, *place.node, *place.shape).unsuited == Unsuited::kNo &&
          Room(node, node.empty, *place.shape) > 0) {
        continue;
      }
      place.node.reset();
      booking_.booked = false;
    }
  }

  // Returns why there are none.
  std::string FindPlaces() {
    std::list<Standin> standins;
    Party party;
    Quota quota;
    for (const Booking::Place& place : booking_.places) {
      if (place.node) continue;
      party.seats.push_back({&standins.emplace_back(Likeness(place.shape), place.shape).entry});
      quota.Add(standins.back().entry, cluster_.ledger);
    }
    if (!party.seats.empty()) {
      if (cluster_.now < booking_.retry_at && !booking_.stale) {
        timer_ = booking_.retry_at;
        return spec_.status.message;
      }
      booking_.retry_at = cluster_.now + kBookingRetry;
      if (const auto refusal = cluster_.queues.Refusal(*queue_, {quota, /*pinned=*/true})) {
        return "reservation " + cluster_.queues.Describe(*refusal);
      }
      Trial trial(cluster_.ledger);
      if (!cluster_.placer.Place(party, trial) && !ForecastPlace(cluster_, party)) {
        return "reservation " + ExplainPlacement(cluster_, party);
      }
    }
    auto standin = standins.begin();
    for (Booking::Place& place : booking_.places) {
      if (!place.node) place.node = standin++->entry.node;
    }
    booking_.booked = true;
    return {};
  }

  Pod Likeness(const ShapeRef& shape) const {
    return {.ref = {.kind = "Pod", .ns = spec_.ref.ns, .name = spec_.ref.name}, .demands = shape->demands};
  }

  // Owners on a reserved node draw on it, oldest first, for as long as it has any of what they chiefly need.
  void DrawOn(NodeId node, Resources& left, ReservationStatus& status, std::vector<ObjectRef>& users) const {
    std::vector<const Member*> owners;
    for (const Entry* entry : cluster_.ledger.state(node).entries) {
      const Member* member = entry->member;
      if (!member || !member->ours || !booking_.IsOwner(member->pod)) continue;
      const bool listed = std::ranges::count(booking_.users, member->pod.ref) > 0;
      const bool in_time =
          member->since >= std::chrono::floor<std::chrono::seconds>(spec_.start.value_or(spec_.created));
      if (listed || (in_time && !member->draws_on_reservation)) owners.push_back(member);
    }
    std::ranges::sort(owners, {}, [](const Member* member) { return std::tuple(member->since, member->serial); });
    for (const Member* owner : owners) {
      const Shape& shape = *owner->entry.shape;
      const auto draws = [&](const Need& need) {
        return need.resource != kPodsId &&
               cluster_.ledger.resources().IsExtended(need.resource) == shape.uses_devices &&
               left.Get(cluster_.ledger.resources().name(need.resource)) > 0;
      };
      if (std::ranges::none_of(shape.requests, draws)) continue;
      users.push_back(owner->pod.ref);
      for (const auto& [name, amount] : shape.demands->requests) {
        const int64_t drawn = std::min(amount, left.Get(name));
        if (drawn == 0) continue;
        left.Set(name, left.Get(name) - drawn);
        status.used.Set(name, status.used.Get(name) + drawn);
      }
    }
  }

  // Holds on each node what is booked there and not drawn.
  void Draw(ReservationStatus& status) {
    std::map<NodeId, Demands> by_node;
    for (const Booking::Place& place : booking_.places) {
      if (!place.node) continue;
      status.nodes.push_back(cluster_.ledger.nodes().name(*place.node));
      const auto [at, is_new] = by_node.try_emplace(*place.node, *place.shape->demands);
      if (!is_new) at->second.requests.Add(place.shape->demands->requests);
    }
    Hold hold{.kind = Hold::Kind::kReservation,
              .since = spec_.created,
              .needed_at = spec_.start.value_or(Time{}),
              .expires = spec_.expiry,
              .queue = queue_};
    std::vector<ObjectRef> users;
    for (auto& [node, demands] : by_node) {
      if (cluster_.now >= hold.needed_at) DrawOn(node, demands.requests, status, users);
      status.left.Add(demands.requests);
      const ShapeRef shape = cluster_.ledger.shapes().Intern(std::move(demands));
      hold.places.emplace_back(Likeness(shape), shape).entry.node = node;
    }
    for (const ObjectRef& user : users) status.users.push_back(user.name);
    std::ranges::sort(status.users);
    status.used.Erase(kPods);
    status.left.Erase(kPods);
    MarkUsers(cluster_, booking_, std::move(users));

    const auto same = [](const Standin& a, const Standin& b) {
      return a.entry.node == b.entry.node && a.entry.shape == b.entry.shape;
    };
    if (booking_.hold && booking_.hold->needed_at == hold.needed_at &&
        std::ranges::equal(booking_.hold->places, hold.places, same))
      return;
    if (booking_.hold) cluster_.holds.End(*booking_.hold, cluster_.now);
    booking_.hold = hold.places.empty() ? nullptr : &cluster_.holds.Begin(std::move(hold), cluster_.now);
  }

  Cluster& cluster_;
  Booking& booking_;
  Reservation& spec_;
  QueueNode* queue_ = nullptr;
  Time timer_ = kNever;
};

void LayOutPlaces(Cluster& cluster, Booking& booking) {
  booking.places.clear();
  for (const Reservation::Places& places : booking.spec.shapes) {
    booking.places.resize(booking.places.size() + places.count, {cluster.ledger.shapes().Intern(places.demands)});
  }
  // The status remembers the nodes across a restart.
  const std::vector<std::string>& nodes = booking.spec.status.nodes;
  if (nodes.size() != booking.places.size() || booking.seen > 0) return;
  for (size_t i = 0; i < nodes.size(); ++i) booking.places[i].node = cluster.ledger.nodes().Find(nodes[i]);
}

bool IsDue(const Cluster& cluster, const Booking& booking) {
  if (booking.stale || booking.timer <= cluster.now) return true;
  if (cluster.now >= booking.spec.expiry) return false;
  if (!booking.booked) return booking.seen_changes != cluster.changes;
  return std::ranges::any_of(booking.places, [&](const Booking::Place& place) {
    return cluster.ledger.state(*place.node).last_change > booking.seen;
  });
}

}  // namespace

void SetReservation(Cluster& cluster, Reservation reservation) {
  const auto [at, is_new] = cluster.bookings.try_emplace(reservation.ref.Path());
  Booking& booking = at->second;
  const bool same_object = !is_new && booking.spec.ref.uid == reservation.ref.uid;
  if (!same_object || !SameShapes(booking.spec, reservation) || booking.spec.owners != reservation.owners) {
    Cancel(cluster, booking);
    booking.places.clear();
  }
  if (same_object && booking.seen > 0) reservation.status = booking.spec.status;
  booking.spec = std::move(reservation);
  booking.stale = true;
}

void RemoveReservation(Cluster& cluster, const ObjectRef& ref) {
  const auto found = cluster.bookings.find(ref.Path());
  if (found == cluster.bookings.end()) return;
  Cancel(cluster, found->second);
  cluster.bookings.erase(found);
}

void KeepReservations(Cluster& cluster) {
  std::vector<Booking*> due;
  for (auto& [name, booking] : cluster.bookings) {
    if (!IsDue(cluster, booking)) continue;
    if (booking.places.empty()) LayOutPlaces(cluster, booking);
    due.push_back(&booking);
  }
  // Those that have their nodes come before those that look for some.
  std::ranges::stable_sort(due, {}, [](const Booking* booking) {
    return std::pair(booking->spec.status.nodes.empty(), booking->spec.created);
  });
  for (Booking* booking : due) {
    booking->seen_changes = cluster.changes;
    Keeper(cluster, *booking).Run();
  }
}

Time NextReservationWake(const Cluster& cluster) {
  Time next = kNever;
  for (const auto& [name, booking] : cluster.bookings) next = std::min(next, booking.timer);
  return next;
}

}  // namespace muster
