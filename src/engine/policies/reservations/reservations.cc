#include "engine/policies/reservations/reservations.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/policies/reservations/keeper.h"
#include "engine/policies/reservations/layout.h"
#include "engine/policies/reservations/promises.h"

namespace muster {

namespace {

void MarkConcerned(Cluster& cluster) {
  Calendar& calendar = cluster.calendar;
  const Ledger& ledger = cluster.ledger;
  for (const Opening& opening : ledger.openings()) {
    for (Booking* booking : opening.shape ? std::span<Booking* const>() : calendar.On(opening.node))
      booking->spec.nodes ? calendar.MarkStale(*booking) : calendar.MarkDue(*booking);
  }
  if (std::exchange(calendar.seen_layout, ledger.nodes().layout_version()) != ledger.nodes().layout_version()) {
    for (auto& [path, booking] : calendar.all()) {
      if (booking.spec.nodes) calendar.MarkStale(booking);
    }
  }
  // One that lacks a place gets to see an opening before any gang does.
  for (const auto& [serial, booking] : calendar.unbooked()) {
    if (ledger.has_openings()) booking->seen_changes = UINT64_MAX;
    if (booking->seen_changes == cluster.events.changes()) continue;
    cluster.now < booking->retry_at ? calendar.Relist(*booking, std::min(booking->timer, booking->retry_at))
                                    : calendar.MarkDue(*booking);
  }

  if (!calendar.any_watchful()) return;
  const auto mark_on = [&](NodeId node) {
    for (Booking* booking : calendar.On(node)) {
      if (booking->watchful) calendar.MarkDue(*booking);
    }
  };
  if (const auto changed = ledger.ChangesSince(calendar.seen_version)) {
    std::ranges::for_each(*changed, mark_on);
  } else {
    for (const auto& [node, bookings] : calendar.by_node()) mark_on(node);
  }
}

}  // namespace

void SetReservation(Cluster& cluster, Reservation reservation, const PlanSink& apply) {
  Booking& booking = cluster.calendar.Named(reservation.ref.Path());
  if (booking.spec.ref.uid != reservation.ref.uid) {
    CancelBooking(cluster, booking, apply);
    booking.known = false;
  } else if (booking.spec.owners != reservation.owners || booking.spec.queue != reservation.queue) {
    PauseBooking(cluster, booking, apply);
  }
  booking.stored_status = reservation.status;
  if (booking.known) reservation.status = booking.spec.status;
  booking.spec = std::move(reservation);
  cluster.calendar.MarkStale(booking);
}

void RemoveReservation(Cluster& cluster, const ObjectRef& ref, const PlanSink& apply) {
  const auto found = cluster.calendar.all().find(ref.Path());
  if (found == cluster.calendar.all().end()) return;
  CancelBooking(cluster, found->second, apply);
  cluster.calendar.Erase(found->second);
  cluster.events.CountChange();
}

void KeepReservations(Cluster& cluster, Forecaster& forecaster, const ReservationHooks& hooks) {
  // One round can move those that share a node or a queue with it. What is left after these waits for the next call.
  constexpr int kMostRounds = 4;
  Calendar& calendar = cluster.calendar;
  MarkConcerned(cluster);
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<Booking*> due;
    for (const auto& [serial, booking] : calendar.TakeDue(cluster.now)) {
      if (booking->stale) LayOutPlaces(cluster, *booking);
      due.push_back(booking);
    }
    // Whole nodes come first, and those that have their nodes before those that look for some.
    std::ranges::stable_sort(due, {}, [](const Booking* booking) {
      const Reservation& spec = booking->spec;
      return std::tuple(!spec.nodes, spec.status.nodes.empty(), spec.status.booked_at.value_or(kNever), spec.created);
    });
    for (Booking* booking : due) KeepReservation(cluster, forecaster, hooks, *booking);
    if (std::exchange(calendar.promises_stale, false)) SharePromises(cluster);
    if (calendar.NextWake() > cluster.now) break;
  }
  calendar.seen_version = cluster.ledger.version();
}

}  // namespace muster
