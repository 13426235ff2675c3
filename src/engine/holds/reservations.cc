#include "engine/holds/reservations.h"

#include <fmt/format.h>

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

// Owners look at reservations when they are surveyed.
void TouchOwners(Cluster& cluster, const Booking& booking) {
  for (Gang& gang : cluster.roster.gangs()) {
    const bool owns =
        std::ranges::any_of(gang.members, [&](const Member* member) { return booking.IsOwner(member->pod); });
    if (owns || (gang.wait && std::ranges::count(gang.wait->bookings, &booking) > 0)) cluster.roster.Touch(gang);
  }
}

bool IsUser(const std::vector<Booking::User>& users, const ObjectRef& pod) {
  return std::ranges::find(users, pod, &Booking::User::pod) != users.end();
}

void MarkUsers(Cluster& cluster, Booking& booking, std::vector<Booking::User> users) {
  const auto mark = [&](const std::vector<Booking::User>& these, const std::vector<Booking::User>& except, bool draws) {
    for (const Booking::User& user : these) {
      Member* member = IsUser(except, user.pod) ? nullptr : cluster.roster.Find(user.pod);
      if (!member) continue;
      member->draws_on_reservation = draws;
      if (member->gang) cluster.roster.Touch(*member->gang);
      if (!draws && member->bound()) cluster.alarms.Happened(Topic::kVictims);
    }
  };
  mark(booking.users, users, false);
  mark(users, booking.users, true);
  booking.users = std::move(users);
}

void Pin(Cluster& cluster, Booking& booking, QueueNode* queue, const Resources& drawn) {
  Usage pinned;
  pinned.Add(Account::kPinned, Quota::Of(drawn, cluster.ledger.shapes().resources()));
  cluster.queues.Repost(booking.queue, booking.pinned, queue, pinned, cluster.now);
  booking.queue = queue;
  booking.pinned = std::move(pinned);
}

// Ends all that follows from the booking, but leaves its places their nodes.
void Suspend(Cluster& cluster, Booking& booking) {
  if (booking.hold) cluster.holds.End(*std::exchange(booking.hold, nullptr), cluster.now);
  MarkUsers(cluster, booking, {});
  Pin(cluster, booking, nullptr, {});
  if (std::exchange(booking.active, false)) TouchOwners(cluster, booking);
  booking.booked = false;
}

void Cancel(Cluster& cluster, Booking& booking) {
  Suspend(cluster, booking);
  for (Booking::Place& place : booking.places) place.node.reset();
}

class Keeper {
 public:
  Keeper(Cluster& cluster, Booking& booking) : cluster_(cluster), booking_(booking), spec_(booking.spec) {}

  void Run() {
    ReservationStatus status = Work();
    booking_.stale = false;
    booking_.known = true;
    booking_.seen = cluster_.ledger.version();
    for (Time time : {spec_.start.value_or(kNever), spec_.expiry}) {
      if (time > cluster_.now) timer_ = std::min(timer_, time);
    }
    booking_.timer = timer_;
    // One that still lacks places has yet to learn why.
    if (status == spec_.status || (!cluster_.resumed && !booking_.booked)) return;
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
    const std::string problem = spec_.problem.empty() ? UnbookableClass() : spec_.problem;
    if (expired || !problem.empty()) {
      Cancel(cluster_, booking_);
      return expired ? ReservationStatus{.phase = Phase::kExpired} : ReservationStatus{.message = problem};
    }
    if (booking_.stale && !QueueHasRoomForEdits(choice)) Cancel(cluster_, booking_);
    JudgePlaces();
    ReservationStatus status = Draw();
    if (!booking_.booked && cluster_.resumed) {
      // What it has booked stays so when its queue closes.
      const bool grows = std::ranges::any_of(booking_.places, [](const Booking::Place& place) { return !place.node; });
      status.message = grows && !choice.refusal.empty() ? "reservation " + choice.refusal : FindPlaces();
      if (booking_.booked) status = Draw();
    }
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

  std::string UnbookableClass() const {
    for (const Booking::Place& place : booking_.places) {
      const std::string& name = place.shape->demands->gpu_class;
      if (name.empty() || place.shape->Request(kGpuId) > 0) continue;
      return fmt::format("reservation cannot book {}: only classes on the device plugin's route can be booked", name);
    }
    return {};
  }

  // The places that it has were checked against the queue and for the amounts that its status shows. If it has since
  // changed its queue or asks more of them, they are checked again.
  bool QueueHasRoomForEdits(const QueueChoice& choice) const {
    Resources placed;
    for (const Booking::Place& place : booking_.places) {
      if (place.node) placed.Add(place.shape->demands->requests);
    }
    Resources checked = spec_.status.used;
    checked.Add(spec_.status.left);
    const auto was_checked = [&](const Resources::Item& item) {
      return item.first == kPods || (spec_.queue == spec_.status.queue && item.second <= checked.Get(item.first));
    };
    if (std::ranges::all_of(placed, was_checked)) return true;
    Suspend(cluster_, booking_);
    const Quota quota = Quota::Of(placed, cluster_.ledger.shapes().resources());
    return choice.refusal.empty() && !cluster_.queues.Refusal(*queue_, {quota, /*pinned=*/true});
  }

  void JudgePlaces() {
    std::map<NodeId, Capacity> left;
    for (Booking::Place& place : booking_.places) {
      if (place.node && !cluster_.ledger.nodes().Get(*place.node)) place.node.reset();
      place.serves = false;
      if (!place.node) continue;
      const NodeState& node = cluster_.ledger.state(*place.node);
      Capacity& capacity = left.try_emplace(*place.node, node.empty).first->second;
      place.serves = Judge(cluster_.ledger, cluster_.settings, *place.node, *place.shape).unsuited == Unsuited::kNo &&
                     Room(node, capacity, *place.shape) > 0;
      if (!place.serves) continue;
      for (const Need& need : place.shape->requests) capacity.amounts.Add(need.resource, -need.amount);
    }
    booking_.booked = std::ranges::all_of(booking_.places, &Booking::Place::serves);
  }

  // Why not even an empty cluster would have room for the places that lack a node; empty if it might.
  std::string Oversize() const {
    for (auto at = booking_.places.begin(); at != booking_.places.end();) {
      const ShapeRef& shape = at->shape;
      int64_t lacking = 0;
      for (; at != booking_.places.end() && at->shape == shape; ++at) lacking += at->serves ? 0 : 1;
      if (lacking <= cluster_.rankings.For(shape).room_if_empty()) continue;
      Standin each(Likeness(shape), shape);
      return ExplainPlacement(cluster_, {.seats = std::vector(lacking, Seat{&each.entry})});
    }
    return {};
  }

  // For all the places that do not serve, or none. Returns why there are none.
  std::string FindPlaces() {
    if (!booking_.may_fit) return spec_.status.message;
    if (cluster_.now < booking_.retry_at && !booking_.stale) {
      timer_ = booking_.retry_at;
      return spec_.status.message;
    }
    booking_.may_fit = false;
    booking_.retry_at = cluster_.now + kBookingRetry;
    if (const std::string why = Oversize(); !why.empty()) return "reservation " + why;
    std::list<Standin> standins;
    Party party;
    Quota quota;
    const auto drawn_on = [this](NodeId node) {
      return std::ranges::any_of(cluster_.ledger.state(node).entries, [this](const Entry* entry) {
        return entry->member && IsUser(booking_.users, entry->pod->ref);
      });
    };
    for (const Booking::Place& place : booking_.places) {
      if (place.serves) continue;
      party.seats.push_back({&standins.emplace_back(Likeness(place.shape), place.shape).entry});
      // A place takes its quota with it, unless owners stay behind.
      if (!place.node || drawn_on(*place.node)) quota.Add(standins.back().entry, cluster_.ledger);
    }
    if (const auto refusal = cluster_.queues.Refusal(*queue_, {quota, /*pinned=*/true})) {
      return "reservation " + cluster_.queues.Describe(*refusal);
    }
    Trial trial(cluster_.ledger);
    if (!cluster_.placer.Place(party, trial) && !ForecastPlace(cluster_, party)) {
      return "reservation " + ExplainPlacement(cluster_, party);
    }
    auto standin = standins.begin();
    for (Booking::Place& place : booking_.places) {
      if (!std::exchange(place.serves, true)) place.node = standin++->entry.node;
    }
    booking_.booked = true;
    return {};
  }

  Pod Likeness(const ShapeRef& shape) const {
    return {.ref = {.kind = "Pod", .ns = spec_.ref.ns, .name = spec_.ref.name}, .demands = shape->demands};
  }

  // Owners on a reserved node draw on it, oldest first, for as long as it has any of what they chiefly need.
  void DrawOn(NodeId node, Resources& left, std::vector<Booking::User>& users) const {
    std::vector<const Member*> owners;
    for (const Entry* entry : cluster_.ledger.state(node).entries) {
      const Member* member = entry->member;
      if (!member || !member->ours || !booking_.IsOwner(member->pod)) continue;
      const bool listed = IsUser(booking_.users, member->pod.ref);
      const bool in_time =
          member->since >= std::chrono::floor<std::chrono::seconds>(spec_.start.value_or(spec_.created));
      if (listed || (in_time && !member->draws_on_reservation)) owners.push_back(member);
    }
    std::ranges::sort(owners, {}, [](const Member* member) { return std::tuple(member->since, member->serial); });
    for (const Member* owner : owners) {
      const Shape& shape = *owner->entry.shape;
      const ResourceNames& names = cluster_.ledger.resources();
      Booking::User user{.pod = owner->pod.ref, .covered = true};
      bool draws = false;
      for (const auto& [resource, amount] : shape.requests) {
        const std::optional<int64_t> available = left.Find(names.name(resource));
        if (available > 0) user.drawn.Set(names.name(resource), std::min(amount, *available));
        if (resource == kPodsId || names.IsExtended(resource) != shape.uses_devices) continue;
        draws |= available > 0;
        user.covered &= available ? *available >= amount : !shape.uses_devices;
      }
      if (!draws) continue;
      for (const auto& [name, amount] : user.drawn) left.Set(name, left.Get(name) - amount);
      users.push_back(std::move(user));
    }
  }

  // Work that cannot be preempted is already pinned in its own queue.
  bool PinsItself(const Booking::User& user) const {
    const Gang& gang = *cluster_.roster.Find(user.pod)->gang;
    const std::string& named = gang.wishes().queue;
    return !gang.terms.preemptible && (named.empty() || named == kDefaultQueue || gang.queue == queue_);
  }

  // Holds on each node what is booked there and not drawn.
  ReservationStatus Draw() {
    ReservationStatus status;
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
    std::vector<Booking::User> users;
    for (auto& [node, demands] : by_node) {
      if (cluster_.now >= hold.needed_at) DrawOn(node, demands.requests, users);
      status.left.Add(demands.requests);
      const ShapeRef shape = cluster_.ledger.shapes().Intern(std::move(demands));
      hold.places.emplace_back(Likeness(shape), shape).entry.node = node;
    }
    Resources pinned;
    for (const Booking::User& user : users) {
      status.users.push_back(user.pod.name);
      status.used.Add(user.drawn);
      if (!PinsItself(user)) pinned.Add(user.drawn);
    }
    Pin(cluster_, booking_, queue_, pinned);
    if (!status.nodes.empty()) status.queue = spec_.queue;
    std::ranges::sort(status.users);
    status.used.Erase(kPods);
    status.left.Erase(kPods);
    MarkUsers(cluster_, booking_, std::move(users));

    const auto same = [](const Standin& a, const Standin& b) {
      return a.entry.node == b.entry.node && a.entry.shape == b.entry.shape;
    };
    if (booking_.hold && booking_.hold->needed_at == hold.needed_at &&
        std::ranges::equal(booking_.hold->places, hold.places, same))
      return status;
    if (booking_.hold) cluster_.holds.End(*booking_.hold, cluster_.now);
    booking_.hold = hold.places.empty() ? nullptr : &cluster_.holds.Begin(std::move(hold), cluster_.now);
    return status;
  }

  Cluster& cluster_;
  Booking& booking_;
  Reservation& spec_;
  QueueNode* queue_ = nullptr;
  Time timer_ = kNever;
};

// The status remembers the nodes across a restart. It leaves out the places that had none.
void RecallNodes(const Cluster& cluster, Booking& booking) {
  const std::vector<std::string>& names = booking.spec.status.nodes;
  const bool complete = names.size() == booking.places.size();
  auto next = booking.places.begin();
  for (const std::string& name : names) {
    const std::optional<NodeId> node = cluster.ledger.nodes().Find(name);
    const auto place = std::find_if(next, booking.places.end(), [&](const Booking::Place& candidate) {
      return complete ||
             (node && Room(cluster.ledger.state(*node), cluster.ledger.state(*node).empty, *candidate.shape) > 0);
    });
    if (place == booking.places.end()) continue;
    place->node = node;
    next = place + 1;
  }
}

// Places keep their nodes through an edit that leaves their shape as it is.
void LayOutPlaces(Cluster& cluster, Booking& booking) {
  std::multimap<ShapeRef, NodeId> had;
  for (const Booking::Place& place : std::exchange(booking.places, {})) {
    if (place.node) had.emplace(place.shape, *place.node);
  }
  for (const Reservation::Places& places : booking.spec.shapes) {
    const ShapeRef shape = cluster.ledger.shapes().Intern(cluster.gpu_classes.Foresee(places.demands));
    for (int i = 0; i < places.count; ++i) {
      Booking::Place& place = booking.places.emplace_back(Booking::Place{shape});
      if (had.contains(shape)) place.node = had.extract(had.lower_bound(shape)).mapped();
    }
  }
  if (!booking.known) RecallNodes(cluster, booking);
}

// It gets to see an opening before any gang does.
bool HasNews(const Cluster& cluster, const Booking& booking) {
  return booking.stale || booking.seen_changes != cluster.changes || cluster.ledger.has_openings();
}

bool IsDue(const Cluster& cluster, const Booking& booking) {
  if (booking.stale || booking.timer <= cluster.now) return true;
  if (cluster.now >= booking.spec.expiry) return false;
  if (!booking.booked && HasNews(cluster, booking)) return true;
  return std::ranges::any_of(booking.places, [&](const Booking::Place& place) {
    return place.node && cluster.ledger.state(*place.node).last_change > booking.seen;
  });
}

}  // namespace

void SetReservation(Cluster& cluster, Reservation reservation) {
  Booking& booking = cluster.bookings[reservation.ref.Path()];
  if (booking.spec.ref.uid != reservation.ref.uid) {
    Cancel(cluster, booking);
    booking.known = false;
  } else if (booking.spec.owners != reservation.owners || booking.spec.queue != reservation.queue) {
    Suspend(cluster, booking);
  }
  if (booking.known) reservation.status = booking.spec.status;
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
    if (booking.stale) LayOutPlaces(cluster, booking);
    due.push_back(&booking);
  }
  // Those that have their nodes come before those that look for some.
  std::ranges::stable_sort(due, {}, [](const Booking* booking) {
    return std::pair(booking->spec.status.nodes.empty(), booking->spec.created);
  });
  for (Booking* booking : due) {
    booking->may_fit |= HasNews(cluster, *booking);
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
