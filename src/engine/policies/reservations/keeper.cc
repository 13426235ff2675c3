#include "engine/policies/reservations/keeper.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/terms.h"
#include "engine/policies/reservations/clearing.h"
#include "engine/policies/reservations/drawing.h"
#include "engine/policies/reservations/layout.h"
#include "engine/policies/reservations/node_search.h"
#include "engine/policies/reservations/peer_bookings.h"
#include "engine/policies/reservations/promises.h"
#include "engine/policies/reservations/prospects.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/policies/shared/lead.h"

namespace muster {

namespace {

// One that is not sure of its places does not look again at every change, and less often where that costs O(pods).
constexpr Duration kBookingRetry = std::chrono::seconds(1);
constexpr Duration kThoroughRetry = std::chrono::seconds(10);

// Owners look at reservations when they are synced.
void SetActive(Cluster& cluster, Booking& booking, bool active) {
  if (std::exchange(booking.active, active) == active) return;
  cluster.calendar.promises_stale = true;
  for (Gang& gang : cluster.cache.gangs()) {
    const bool owns =
        std::ranges::any_of(gang.members, [&](const Member* member) { return booking.IsOwner(member->pod); });
    if (owns || (gang.wait && std::ranges::count(gang.wait->bookings, &booking) > 0)) cluster.cache.Touch(gang);
  }
}

void SetLent(Cluster& cluster, Booking& booking, bool lent) {
  if (std::exchange(booking.lent, lent) == lent) return;
  cluster.calendar.promises_stale = true;
  cluster.events.Raise(Event::kObjects);
  cluster.events.CountChange();
}

void MarkUsers(Cluster& cluster, Booking& booking, std::vector<Booking::User> users) {
  const auto mark = [&](const std::vector<Booking::User>& these, const std::vector<Booking::User>& except, bool draws) {
    for (const Booking::User& user : these) {
      Member* member = IsUser(except, user.pod) ? nullptr : cluster.cache.Find(user.pod);
      if (!member) continue;
      member->draws_on_reservation = draws;
      member->drew_on_reservation = true;
      if (member->gang) cluster.cache.Touch(*member->gang);
      if (!draws && member->bound()) cluster.events.Raise(Event::kVictims);
    }
  };
  mark(booking.users, users, false);
  mark(users, booking.users, true);
  booking.users = std::move(users);
}

std::string NameSome(const std::set<std::string>& titles) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> named(titles.begin(), titles.end());
  named.resize(std::min(named.size(), kMostNamed));
  return fmt::format("{}{}", fmt::join(named, ", "),
                     titles.size() > kMostNamed ? fmt::format(" and {} more", titles.size() - kMostNamed) : "");
}

bool SameHold(const Hold& had, const Hold& wanted) {
  const auto same_place = [](const Placeholder& a, const Placeholder& b) {
    return a.allocation.node == b.allocation.node && a.allocation.shape == b.allocation.shape &&
           std::ranges::equal(a.allocation.grants.gpus, b.allocation.grants.gpus, {}, &GpuGrant::uuid, &GpuGrant::uuid);
  };
  return had.interval == wanted.interval && had.queue == wanted.queue && had.drawn == wanted.drawn &&
         had.pinned == wanted.pinned && (!wanted.promised || std::ranges::equal(had.quota, *wanted.promised)) &&
         std::ranges::equal(had.places, wanted.places, same_place);
}

class Keeper {
 public:
  Keeper(Cluster& cluster, Forecaster& forecaster, const ReservationHooks& hooks, Booking& booking)
      : cluster_(cluster), forecaster_(forecaster), hooks_(hooks), booking_(booking), spec_(booking.spec) {}

  void Run() {
    const bool is_peers = IsKeptByPeer(cluster_, booking_);
    // Whole nodes are kept by each scheduler that has some of them.
    const bool has_part = !is_peers || (spec_.nodes && spec_.scheduler_name.empty());
    ReservationStatus status = has_part ? Work() : FollowPeer();
    booking_.stale = false;
    booking_.known = true;
    const Interval& window = booking_.window;
    const bool expired = status.phase == Phase::kExpired;
    booking_.watchful = !expired && (!booking_.booked || cluster_.now >= window.start - kLongestLead);
    for (const Time time : {window.start - kLongestLead, window.start, window.end}) WakeAt(time);
    const bool came_to_nodes = booking_.listed != booking_.Nodes();
    cluster_.calendar.Relist(booking_, timer_);
    if (spec_.nodes && came_to_nodes) MarkNeighboursDue();
    const Peers& peers = cluster_.peers;
    if (peers.any_live() || !cluster_.settings.node_pool.requirements.empty()) status.scheduler = peers.self();
    const std::string& stored_by = booking_.stored_status.scheduler;
    // Of those that have found no nodes for it, one says why.
    const bool had_nodes = !booking_.is_peers && !spec_.status.nodes.empty();
    const bool reports = !is_peers && (!status.nodes.empty() || had_nodes || !spec_.scheduler_name.empty() ||
                                       peers.writes_shared_statuses());
    if (std::exchange(booking_.is_peers, !reports) && reports) spec_.status = booking_.stored_status;
    if (!reports) {
      spec_.status = std::move(status);
      return;
    }
    // One that still lacks places has yet to learn why.
    if (status == spec_.status || (!cluster_.resumed && !booking_.booked)) return;
    if (expired) hooks_.apply(PlanToReport(Notice{spec_.ref, false, "HoldExpired", "The reservation has expired"}));
    spec_.status = status;
    hooks_.apply(PlanToReport(ReportReservation{spec_.ref, std::move(status), stored_by}));
  }

 private:
  using Phase = ReservationStatus::Phase;

  void WakeAt(Time time) {
    if (time > cluster_.now) timer_ = std::min(timer_, time);
  }

  // Charges its queue for what another scheduler has booked.
  ReservationStatus FollowPeer() {
    if (!booking_.Nodes().empty()) CancelBooking(cluster_, booking_, hooks_.apply);
    booking_.places.clear();
    QueueNode* queue = ChooseQueue(cluster_, spec_.ref.ns, spec_.queue, /*is_hint=*/false).queue;
    cluster_.calendar.promises_stale |= std::exchange(booking_.queue, queue) != queue;
    const std::optional<Interval> window = WindowAfter(spec_, cluster_.now);
    if (window) FollowWindow(*window);
    Quota quota = window ? QuotaOfPeerBooking(cluster_, booking_) : Quota{};
    cluster_.calendar.promises_stale |= !std::ranges::equal(quota, booking_.quota);
    booking_.quota = std::move(quota);
    if (booking_.quota.empty()) {
      if (booking_.hold) hooks_.apply({.ended = {booking_.hold}});
      return {};
    }
    Hold hold = DrawDown(cluster_, booking_).hold;
    if (!hold.promised) hold.promised = booking_.quota;
    if (!booking_.hold || !SameHold(*booking_.hold, hold)) hooks_.apply({.hold = std::move(hold)});
    return {};
  }

  ReservationStatus Work() {
    const QueueChoice choice = ChooseQueue(cluster_, spec_.ref.ns, spec_.queue, /*is_hint=*/false);
    cluster_.calendar.promises_stale |= std::exchange(booking_.queue, choice.queue) != choice.queue;
    const std::optional<Interval> window = WindowAfter(spec_, cluster_.now);
    if (!window || !spec_.problem.empty()) {
      CancelBooking(cluster_, booking_, hooks_.apply);
      booking_.places.clear();
      return window ? ReservationStatus{.message = spec_.problem} : ReservationStatus{.phase = Phase::kExpired};
    }
    FollowWindow(*window);
    if (booking_.stale && !spec_.nodes && !QueueHasRoomForEdits(choice))
      CancelBooking(cluster_, booking_, hooks_.apply);

    JudgePlaces();
    if (const Booking* rival = RivalForWholeNodes(cluster_, booking_)) {
      // It holds nothing, or each would keep the other's owners out.
      PauseBooking(cluster_, booking_, hooks_.apply);
      booking_.booked_at.reset();
      WakeAt(rival->window.end + Duration{1});
      return {.message = "its nodes are booked for the same time by " + rival->Title()};
    }
    ReservationStatus status = Draw();
    std::string lack;
    if (!booking_.booked && cluster_.resumed && !spec_.nodes) {
      const std::vector<NodeId> before = booking_.Nodes();
      // What it has booked stays so when its queue closes.
      const bool grows = std::ranges::any_of(booking_.places, [](const Booking::Place& place) { return !place.node; });
      lack = grows && choice.refusal ? hooks_.describe(*choice.refusal, {}) : FindPlaces();
      if (grows || booking_.Nodes() != before) status = Draw();
    }
    if (booking_.booked && !booking_.booked_at)
      booking_.booked_at = std::chrono::floor<std::chrono::seconds>(cluster_.now);
    WakeAt(ClearForStart(cluster_, booking_, hooks_.apply));

    status.booked_at = booking_.booked_at;
    if (spec_.start) status.start = booking_.window.start;
    if (!lack.empty() || booking_.places.empty()) {
      status.message = booking_.places.empty() ? "no node matches its selector" : lack;
    } else if (!booking_.booked || (booking_.active && IsOccupied(cluster_, booking_))) {
      status.message = "waits for running work on its nodes to end" +
                       (in_the_way_.empty() ? "" : ". In its way: " + NameSome(in_the_way_));
    } else {
      status.phase = booking_.active ? Phase::kActive : Phase::kBooked;
    }
    return status;
  }

  void FollowWindow(const Interval& window) {
    if (!booking_.known) booking_.booked_at = spec_.status.booked_at;
    // Work that came on the terms of another start is not bound by this one.
    if (spec_.status.start > window.start) booking_.booked_at.reset();
    if (std::exchange(booking_.window, window) == window) return;
    cluster_.calendar.promises_stale = true;
    MarkNeighboursDue();
  }

  void MarkNeighboursDue() {
    for (const NodeId node : booking_.listed) {
      for (Booking* other : cluster_.calendar.On(node)) {
        if (other != &booking_) cluster_.calendar.MarkDue(*other);
      }
    }
  }

  // The places that it has were checked against the queue, the start and the amounts that its status shows. If it has
  // since changed one of those, they are checked again.
  bool QueueHasRoomForEdits(const QueueChoice& choice) {
    Resources placed;
    for (const Booking::Place& place : booking_.places) {
      if (place.node) placed.Add(place.demands().requests);
    }
    Resources checked = spec_.status.used;
    checked.Add(spec_.status.left);
    const bool same_time = spec_.recurrence || !spec_.status.start || spec_.status.start == spec_.start;
    const auto was_checked = [&](const Resources::Item& item) {
      return item.first == kPods ||
             (same_time && spec_.queue == spec_.status.queue && item.second <= checked.Get(item.first));
    };
    if (std::ranges::all_of(placed, was_checked)) return true;
    PauseBooking(cluster_, booking_, hooks_.apply);
    booking_.quota = {};
    return !choice.refusal && !QuotaRefusalAtStart(cluster_, booking_, QuotaOfPlaces([](const Booking::Place& place) {
                                                     return place.node.has_value();
                                                   }));
  }

  template <typename Test>
  Quota QuotaOfPlaces(Test counts) const {
    Quota quota;
    for (const Booking::Place& place : booking_.places) {
      if (!spec_.nodes && counts(place)) cluster_.ledger.AddQuota({.shape = place.shapes[0]}, quota);
    }
    return quota;
  }

  void JudgePlaces() {
    std::map<NodeId, Capacity> left;
    for (Booking::Place& place : booking_.places) {
      if (place.node && !cluster_.ledger.nodes().Get(*place.node)) place.node.reset();
      place.serves = place.node.has_value();
      if (!place.node || spec_.nodes) continue;
      const NodeState& node = cluster_.ledger.state(*place.node);
      Capacity& capacity = left.try_emplace(*place.node, node.empty).first->second;
      const Shape& shape = *place.ShapeOn(node);
      place.serves = SuitsPlace(cluster_, place, *place.node) && Room(node, capacity, shape) > 0 &&
                     TakeRoom(node, capacity, shape);
    }
    // Work that is on a new node has not come on its terms.
    const std::vector<NodeId> nodes = booking_.Nodes();
    const auto is_known = [this](NodeId node) {
      return std::ranges::count(spec_.status.nodes, cluster_.ledger.nodes().name(node)) > 0;
    };
    if (nodes != booking_.listed && !std::ranges::all_of(nodes, is_known)) booking_.booked_at.reset();

    in_the_way_.clear();
    std::set<NodeId> contested;
    for (const NodeId node : nodes) {
      std::set<std::string> titles = InTheWayOn(cluster_, booking_, node);
      if (!titles.empty()) contested.insert(node);
      in_the_way_.merge(titles);
    }
    for (Booking::Place& place : booking_.places) place.sure = place.serves && !contested.contains(*place.node);
    booking_.booked = !booking_.places.empty() && std::ranges::all_of(booking_.places, &Booking::Place::sure);
  }

  // Returns why some place has no node that serves; empty if all have one.
  std::string FindPlaces() {
    std::vector<Booking::Place*> lacking;
    for (Booking::Place& place : booking_.places) {
      if (!place.serves) lacking.push_back(&place);
    }
    const bool has_news = booking_.stale || booking_.pauses > 0 || booking_.seen_changes != cluster_.events.changes();
    if (has_news && !booking_.stale && cluster_.now < booking_.retry_at) WakeAt(booking_.retry_at);
    if (!has_news || (!booking_.stale && cluster_.now < booking_.retry_at))
      return lacking.empty() ? "" : spec_.status.message;
    booking_.retry_at = cluster_.now + kBookingRetry;
    const bool thorough = booking_.stale || !lacking.empty() || cluster_.now >= booking_.thorough_retry_at;
    if (thorough) {
      booking_.seen_changes = cluster_.events.changes();
      booking_.thorough_retry_at = cluster_.now + kThoroughRetry;
    } else {
      WakeAt(booking_.thorough_retry_at);
    }
    if (!lacking.empty()) return Book(lacking);
    MoveContested(thorough);
    return {};
  }

  // All of them, or none.
  std::string Book(const std::vector<Booking::Place*>& lacking) {
    constexpr int kMostDoublings = 5;
    const auto drawn_on = [this](NodeId node) {
      return std::ranges::any_of(cluster_.ledger.state(node).allocations, [this](const Allocation* other) {
        return MemberOf(*other) && IsUser(booking_.users, other->pod->ref);
      });
    };
    // A place takes its quota with it, unless owners stay behind.
    const Quota quota = QuotaOfPlaces(
        [&](const Booking::Place& place) { return !place.serves && (!place.node || drawn_on(*place.node)); });
    std::optional<std::vector<NodeId>> nodes;
    {
      BookingSearch search(cluster_, booking_, lacking);
      const auto why_no_room = [&] {
        const std::string why = hooks_.describe(DiagnosePlacement(cluster_, search.group()), search.group());
        return search.lent_rivals().empty() ? why
                                            : why + ". Booked for the same time: " + NameSome(search.lent_rivals());
      };
      if (!search.has_several_routes() && !cluster_.placer.FitsEmptyCluster(search.group())) return why_no_room();
      if (const auto refusal = QuotaRefusalAtStart(cluster_, booking_, quota))
        return hooks_.describe({.code = ReasonCode::kQuotaExceeded, .quota = refusal}, search.group());
      nodes = search.OnIdleNodes();
      if (!nodes) nodes = search.OnClearableNodes();
      if (!nodes) nodes = search.BehindRunningWork(forecaster_);
      booking_.pauses = !nodes && search.ran_out() && booking_.pauses < kMostDoublings ? booking_.pauses + 1 : 0;
      if (booking_.pauses > 0) WakeAt(booking_.retry_at);
      if (!nodes) return booking_.pauses > 0 && !spec_.status.message.empty() ? spec_.status.message : why_no_room();
    }
    for (size_t i = 0; i < lacking.size(); ++i) lacking[i]->node = (*nodes)[i];
    JudgePlaces();
    return {};
  }

  // To whatever has come free, one node's places at a time.
  void MoveContested(bool thorough) {
    std::map<NodeId, std::vector<Booking::Place*>> by_node;
    for (Booking::Place& place : booking_.places) {
      if (!place.sure) by_node[*place.node].push_back(&place);
    }
    for (const auto& [from, places] : by_node) {
      std::optional<std::vector<NodeId>> nodes;
      {
        BookingSearch search(cluster_, booking_, places);
        nodes = search.OnIdleNodes();
        if (!nodes && thorough) nodes = search.OnClearableNodes();
      }
      if (!nodes) return;
      const std::optional<Time> booked_at = booking_.booked_at;
      for (size_t i = 0; i < places.size(); ++i) places[i]->node = (*nodes)[i];
      JudgePlaces();
      if (std::ranges::all_of(places, &Booking::Place::sure)) {
        Draw();
        continue;
      }
      for (Booking::Place* place : places) place->node = from;
      booking_.booked_at = booked_at;
      return JudgePlaces();
    }
  }

  // Holds on each node what is booked there and not drawn, unless it is lent.
  ReservationStatus Draw() {
    const bool has_nodes =
        std::ranges::any_of(booking_.places, [](const Booking::Place& place) { return place.node.has_value(); });
    SetActive(cluster_, booking_, has_nodes && cluster_.now >= booking_.window.start);
    const bool may_lend = spec_.preempt && has_nodes && booking_.lending_ended_for != booking_.window.start;
    const Time lending_ends = may_lend ? LendingEnds(cluster_, booking_) : Time{};
    if (may_lend && cluster_.now >= lending_ends) booking_.lending_ended_for = booking_.window.start;
    SetLent(cluster_, booking_, cluster_.now < lending_ends);
    WakeAt(lending_ends);

    Quota quota = QuotaOfPlaces([](const Booking::Place& place) { return place.node.has_value(); });
    cluster_.calendar.promises_stale |= !std::ranges::equal(quota, booking_.quota);
    booking_.quota = std::move(quota);

    Drawing drawing = DrawDown(cluster_, booking_);
    MarkUsers(cluster_, booking_, std::move(drawing.users));
    if (!has_nodes) {
      if (booking_.hold) hooks_.apply({.ended = {booking_.hold}});
    } else if (!booking_.hold || !SameHold(*booking_.hold, drawing.hold)) {
      hooks_.apply({.hold = std::move(drawing.hold)});
    }
    if (booking_.lent && booking_.Nodes() != booking_.listed) cluster_.events.Raise(Event::kObjects);
    return drawing.status;
  }

  Cluster& cluster_;
  Forecaster& forecaster_;
  const ReservationHooks& hooks_;
  Booking& booking_;
  Reservation& spec_;
  std::set<std::string> in_the_way_;
  Time timer_ = kNever;
};

}  // namespace

void KeepReservation(Cluster& cluster, Forecaster& forecaster, const ReservationHooks& hooks, Booking& booking) {
  Keeper(cluster, forecaster, hooks, booking).Run();
}

void PauseBooking(Cluster& cluster, Booking& booking, const PlanSink& apply) {
  if (booking.hold) apply({.ended = {booking.hold}});
  MarkUsers(cluster, booking, {});
  SetActive(cluster, booking, false);
  SetLent(cluster, booking, false);
  booking.booked = false;
  cluster.calendar.Relist(booking, booking.timer);
}

void CancelBooking(Cluster& cluster, Booking& booking, const PlanSink& apply) {
  for (Booking::Place& place : booking.places) place.node.reset();
  booking.booked_at.reset();
  cluster.calendar.promises_stale |= !std::exchange(booking.quota, {}).empty();
  PauseBooking(cluster, booking, apply);
}

}  // namespace muster
