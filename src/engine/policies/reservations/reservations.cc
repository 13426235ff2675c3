#include "engine/policies/reservations/reservations.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/gangs/booking.h"
#include "engine/gangs/events.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/gangs/terms.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/transaction.h"
#include "engine/policies/reservations/drawing.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// Looking for a place costs O(pods), so one that found none does not look again at every change.
constexpr Duration kBookingRetry = std::chrono::seconds(1);

// Owners look at reservations when they are synced.
void TouchOwners(Cluster& cluster, const Booking& booking) {
  for (Gang& gang : cluster.cache.gangs()) {
    const bool owns =
        std::ranges::any_of(gang.members, [&](const Member* member) { return booking.IsOwner(member->pod); });
    if (owns || (gang.wait && std::ranges::count(gang.wait->bookings, &booking) > 0)) cluster.cache.Touch(gang);
  }
}

void MarkUsers(Cluster& cluster, Booking& booking, std::vector<Booking::User> users) {
  const auto mark = [&](const std::vector<Booking::User>& these, const std::vector<Booking::User>& except, bool draws) {
    for (const Booking::User& user : these) {
      Member* member = IsUser(except, user.pod) ? nullptr : cluster.cache.Find(user.pod);
      if (!member) continue;
      member->draws_on_reservation = draws;
      if (member->gang) cluster.cache.Touch(*member->gang);
      if (!draws && member->bound()) cluster.events.Raise(Event::kVictims);
    }
  };
  mark(booking.users, users, false);
  mark(users, booking.users, true);
  booking.users = std::move(users);
}

// Ends all that follows from the booking, but leaves its places their nodes.
void Suspend(Cluster& cluster, Booking& booking, const PlanSink& apply) {
  if (booking.hold) apply({.ended = {booking.hold}});
  MarkUsers(cluster, booking, {});
  if (std::exchange(booking.active, false)) TouchOwners(cluster, booking);
  booking.booked = false;
}

void Cancel(Cluster& cluster, Booking& booking, const PlanSink& apply) {
  Suspend(cluster, booking, apply);
  for (Booking::Place& place : booking.places) place.node.reset();
}

class Keeper {
 public:
  Keeper(Cluster& cluster, Forecaster& forecaster, const ReservationHooks& hooks, Booking& booking)
      : cluster_(cluster), forecaster_(forecaster), hooks_(hooks), booking_(booking), spec_(booking.spec) {}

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
      hooks_.apply(PlanToReport(Notice{spec_.ref, false, "HoldExpired", "The reservation has expired"}));
    }
    spec_.status = status;
    hooks_.apply(PlanToReport(ReportReservation{spec_.ref, std::move(status)}));
  }

 private:
  using Phase = ReservationStatus::Phase;

  ReservationStatus Work() {
    const QueueChoice choice = ChooseQueue(cluster_, spec_.ref.ns, spec_.queue, /*is_hint=*/false);
    queue_ = choice.queue;
    const bool expired = cluster_.now >= spec_.expiry;
    const std::string problem = spec_.problem.empty() ? UnbookableClass() : spec_.problem;
    if (expired || !problem.empty()) {
      Cancel(cluster_, booking_, hooks_.apply);
      return expired ? ReservationStatus{.phase = Phase::kExpired} : ReservationStatus{.message = problem};
    }
    if (booking_.stale && !QueueHasRoomForEdits(choice)) Cancel(cluster_, booking_, hooks_.apply);
    JudgePlaces();
    ReservationStatus status = Draw();
    if (!booking_.booked && cluster_.resumed) {
      // What it has booked stays so when its queue closes.
      const bool grows = std::ranges::any_of(booking_.places, [](const Booking::Place& place) { return !place.node; });
      status.message = grows && choice.refusal ? hooks_.describe(*choice.refusal, {}) : FindPlaces();
      if (booking_.booked) status = Draw();
    }
    const bool active = cluster_.now >= spec_.start.value_or(cluster_.now) && !status.nodes.empty();
    if (std::exchange(booking_.active, active) != active) TouchOwners(cluster_, booking_);
    if (booking_.hold) timer_ = std::min(timer_, hooks_.evict_overruns(*booking_.hold));
    if (!booking_.booked) return status;
    const auto crowded = [&](const Placeholder& place) {
      return Crowded(cluster_.ledger.state(place.allocation.node), place.allocation);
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
    Suspend(cluster_, booking_, hooks_.apply);
    const Quota quota = Quota::Of(placed, cluster_.ledger.shapes().resources());
    return !choice.refusal && !cluster_.ledger.queues().Refusal(*queue_, {quota, /*pinned=*/true});
  }

  void JudgePlaces() {
    std::map<NodeId, Capacity> left;
    for (Booking::Place& place : booking_.places) {
      if (place.node && !cluster_.ledger.nodes().Get(*place.node)) place.node.reset();
      place.serves = false;
      if (!place.node) continue;
      const NodeState& node = cluster_.ledger.state(*place.node);
      Capacity& capacity = left.try_emplace(*place.node, node.empty).first->second;
      const Shape& shape = *place.ShapeOn(node);
      place.serves = cluster_.ledger.Filter(*place.node, shape).suited() && Room(node, capacity, shape) > 0;
      if (!place.serves) continue;
      for (const Need& need : shape.requests) capacity.amounts.Add(need.resource, -need.amount);
    }
    booking_.booked = std::ranges::all_of(booking_.places, &Booking::Place::serves);
  }

  // The GPUs of a shape are booked on the device plugin's nodes, unless only DRA nodes could have enough.
  const ShapeRef& RouteFor(const Booking::Place& place, int64_t count) const {
    const auto could_take = [&](const ShapeRef& shape) {
      return cluster_.placer.rankings().RoomWhenEmpty(shape).on_suited_nodes >= count;
    };
    return place.claimed && !could_take(place.shape) && could_take(place.claimed) ? place.claimed : place.shape;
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

    const auto drawn_on = [this](NodeId node) {
      return std::ranges::any_of(cluster_.ledger.state(node).allocations, [this](const Allocation* other) {
        return MemberOf(*other) && IsUser(booking_.users, other->pod->ref);
      });
    };
    std::map<const Shape*, int64_t> lacking;
    for (const Booking::Place& place : booking_.places) lacking[place.shape.get()] += place.serves ? 0 : 1;
    std::list<Placeholder> placeholders;
    GroupRequest group;
    Quota quota;
    for (const Booking::Place& place : booking_.places) {
      if (place.serves) continue;
      const ShapeRef& shape = RouteFor(place, lacking[place.shape.get()]);
      group.pods.push_back({&placeholders.emplace_back(LikenessOf(booking_, *shape), shape).allocation});
      // A place takes its quota with it, unless owners stay behind.
      if (!place.node || drawn_on(*place.node)) cluster_.ledger.AddQuota(placeholders.back().allocation, quota);
    }
    if (!cluster_.placer.FitsEmptyCluster(group)) return hooks_.describe(DiagnosePlacement(cluster_, group), group);
    if (const auto refusal = cluster_.ledger.queues().Refusal(*queue_, {quota, /*pinned=*/true}))
      return hooks_.describe({.code = ReasonCode::kQuotaExceeded, .quota = refusal}, group);
    if (!Place(group))
      return paused_ ? spec_.status.message : hooks_.describe(DiagnosePlacement(cluster_, group), group);

    auto placeholder = placeholders.begin();
    for (Booking::Place& place : booking_.places) {
      if (!std::exchange(place.serves, true)) place.node = placeholder++->allocation.node;
    }
    booking_.booked = true;
    return {};
  }

  // On free capacity, or else where work will end soonest. A search that runs out of work is tried again with more.
  bool Place(const GroupRequest& group) {
    constexpr int kMostDoublings = 5;
    const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide << booking_.pauses);
    Transaction txn(cluster_.ledger);
    const bool placed = cluster_.placer.Place(group, txn) || forecaster_.Place(group);
    paused_ = !placed && cluster_.work.exhausted() && booking_.pauses < kMostDoublings;
    booking_.pauses = paused_ ? booking_.pauses + 1 : 0;
    booking_.may_fit = paused_;
    if (paused_) timer_ = booking_.retry_at;
    return placed;
  }

  // Holds on each node what is booked there and not drawn.
  ReservationStatus Draw() {
    Drawing drawing = DrawDown(cluster_, booking_, *queue_);
    MarkUsers(cluster_, booking_, std::move(drawing.users));
    const auto same_place = [](const Placeholder& a, const Placeholder& b) {
      return a.allocation.node == b.allocation.node && a.allocation.shape == b.allocation.shape;
    };
    const Hold& wanted = drawing.hold;
    const Hold* had = booking_.hold;
    if (wanted.places.empty()) {
      if (had) hooks_.apply({.ended = {booking_.hold}});
    } else if (!had || had->interval != wanted.interval || had->queue != wanted.queue || had->drawn != wanted.drawn ||
               !std::ranges::equal(had->places, wanted.places, same_place)) {
      hooks_.apply({.hold = std::move(drawing.hold)});
    }
    return drawing.status;
  }

  Cluster& cluster_;
  Forecaster& forecaster_;
  const ReservationHooks& hooks_;
  Booking& booking_;
  Reservation& spec_;
  QueueNode* queue_ = nullptr;
  Time timer_ = kNever;
  bool paused_ = false;
};

// The status remembers the nodes across a restart. It leaves out the places that had none.
void RecallNodes(const Cluster& cluster, Booking& booking) {
  const std::vector<std::string>& names = booking.spec.status.nodes;
  const bool complete = names.size() == booking.places.size();
  auto next = booking.places.begin();
  for (const std::string& name : names) {
    const std::optional<NodeId> node = cluster.ledger.nodes().Find(name);
    const auto place = std::find_if(next, booking.places.end(), [&](const Booking::Place& candidate) {
      return complete || (node && Room(cluster.ledger.state(*node), cluster.ledger.state(*node).empty,
                                       *candidate.ShapeOn(cluster.ledger.state(*node))) > 0);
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
    const ShapeRef shape = cluster.ledger.shapes().Intern(cluster.definitions.gpu_classes.Foresee(places.demands));
    const ShapeRef claimed = shape->Request(kGpuId) > 0 && shape->demands->gpu_class.empty()
                                 ? ClaimedShapeOf(cluster.ledger, *shape->demands)
                                 : nullptr;
    for (int i = 0; i < places.count; ++i) {
      Booking::Place& place = booking.places.emplace_back(Booking::Place{shape, claimed});
      if (had.contains(shape)) place.node = had.extract(had.lower_bound(shape)).mapped();
    }
  }
  if (!booking.known) RecallNodes(cluster, booking);
}

// It gets to see an opening before any gang does.
bool HasNews(const Cluster& cluster, const Booking& booking) {
  return booking.stale || booking.seen_changes != cluster.events.changes() || cluster.ledger.has_openings();
}

bool IsDue(const Cluster& cluster, const Booking& booking) {
  if (booking.stale || booking.timer <= cluster.now) return true;
  if (cluster.now >= booking.spec.expiry) return false;
  if (!booking.booked && HasNews(cluster, booking)) return true;
  return std::ranges::any_of(booking.places, [&](const Booking::Place& place) {
    return place.node && cluster.ledger.last_change(*place.node) > booking.seen;
  });
}

}  // namespace

void SetReservation(Cluster& cluster, Reservation reservation, const PlanSink& apply) {
  Booking& booking = cluster.bookings[reservation.ref.Path()];
  if (booking.spec.ref.uid != reservation.ref.uid) {
    Cancel(cluster, booking, apply);
    booking.known = false;
  } else if (booking.spec.owners != reservation.owners || booking.spec.queue != reservation.queue) {
    Suspend(cluster, booking, apply);
  }
  if (booking.known) reservation.status = booking.spec.status;
  booking.spec = std::move(reservation);
  booking.stale = true;
}

void RemoveReservation(Cluster& cluster, const ObjectRef& ref, const PlanSink& apply) {
  const auto found = cluster.bookings.find(ref.Path());
  if (found == cluster.bookings.end()) return;
  Cancel(cluster, found->second, apply);
  cluster.bookings.erase(found);
}

void KeepReservations(Cluster& cluster, Forecaster& forecaster, const ReservationHooks& hooks) {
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
    booking->seen_changes = cluster.events.changes();
    Keeper(cluster, forecaster, hooks, *booking).Run();
  }
}

Time NextReservationWake(const Cluster& cluster) {
  Time next = kNever;
  for (const auto& [name, booking] : cluster.bookings) next = std::min(next, booking.timer);
  return next;
}

}  // namespace muster
