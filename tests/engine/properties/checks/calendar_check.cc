#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tests/engine/properties/checks/bookings.h"
#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/time_rules.h"

namespace muster::properties {
namespace {

constexpr Duration kClearingRetry = std::chrono::seconds(10);

// A gang is not evicted while it is unknown whether one of its members is bound.
bool AwaitsAnswer(const Belief& belief, const std::vector<std::string>& nodes) {
  const auto is_unconfirmed = [&](const Place& member) { return !belief.IsConfirmed(*member.pod); };
  return std::ranges::any_of(belief.StayingPlaces(), [&](const Place& place) {
    return std::ranges::count(nodes, place.node) > 0 &&
           std::ranges::any_of(belief.GangNamed(GangOf(*place.pod)).staying, is_unconfirmed);
  });
}

class CalendarCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    const std::vector<const Reservation*> reservations = turn.belief.seen().All<Reservation>();
    // A new leader is bound by what the last one has booked.
    if (!std::exchange(has_begun_, true)) {
      for (const Reservation* reservation : reservations) NoteBooking(*reservation, reservation->status);
    }
    for (const Reservation* reservation : reservations) {
      const std::optional<Window> window = WindowOf(*reservation, turn.now);
      if (window) CheckStillBooked(turn, *reservation, *window, journal);
      if (!turn.finished) continue;
      if (window) CheckHeld(turn, *reservation, *window, journal);
      if (!window && turn.held.MilliFor(reservation->ref.name) > 0)
        journal.Fail("3 hold never ends", "reservation " + reservation->ref.name + " has expired");
    }
  }

 private:
  using Phase = ReservationStatus::Phase;

  void NoteBooking(const Reservation& reservation, const ReservationStatus& status) {
    if (status.phase == Phase::kBooked) booked_[reservation.ref.name] = status;
  }

  // Once it is Booked it stays so, and by its start all that is in its way is leaving.
  void CheckStillBooked(const Turn& turn, const Reservation& reservation, const Window& window, Journal& journal) {
    const Belief& belief = turn.belief;
    const std::string& name = reservation.ref.name;
    const ReservationStatus& status = belief.StatusOf(reservation);
    NoteBooking(reservation, status);
    const auto booked = booked_.find(name);
    if (booked == booked_.end()) return;
    if (booked->second.start != window.start || belief.AnyInDoubt() ||
        IsBeyondMuster(belief.seen(), reservation, booked->second.nodes, belief.Places(), turn.now))
      return void(booked_.erase(booked));
    if (turn.now >= window.start - kClearingRetry && AwaitsAnswer(belief, status.nodes))
      return void(booked_.erase(booked));
    if (!turn.finished) return;
    if (turn.now < window.start) {
      if (status.phase != Phase::kBooked) journal.Fail("3 booking withdrawn", name + ": " + status.message);
      return;
    }
    // An eviction that was refused leaves its gang alone for a while.
    if (!belief.HadRefusalLately(turn.now)) {
      const std::string why = WhyOccupied(belief.seen(), reservation, status.nodes, belief.StayingPlaces());
      if (!why.empty()) journal.Fail("3 booking not cleared", name + " has started, but " + why);
    }
    booked_.erase(booked);
  }

  // Whatever is booked on a node is either held or in use by owners, unless it is still lent.
  static void CheckHeld(const Turn& turn, const Reservation& reservation, const Window& window, Journal& journal) {
    if (reservation.preempt && turn.now < window.start) return;
    const ClusterState& seen = turn.belief.seen();
    const std::string& name = reservation.ref.name;
    const std::vector<std::string>& nodes = turn.belief.StatusOf(reservation).nodes;
    for (const std::string& node : nodes) {
      if (!seen.Find<Node>(node)) continue;
      int64_t gpus = turn.held.MilliOn(node, name) / kWholeGpu;
      // A node's devices can be withdrawn before the node goes, and one that is taken whole may have bad ones.
      const int64_t offered = CountGpusOn(seen, node) - (reservation.nodes ? std::ssize(BadGpusOn(seen, node)) : 0);
      const int64_t booked =
          std::min<int64_t>(std::ranges::count(nodes, node) * GpusOfPlace(seen, reservation, node), offered);
      if (gpus >= booked) continue;
      for (const Place& place : turn.belief.Places()) {
        if (place.node != node || !Owns(reservation, *place.pod)) continue;
        const GpuAsk ask = GpuAskOf(seen, *place.pod);
        // A pod whose claim has gone draws what it did before.
        gpus += ask.known ? ask.count : booked;
      }
      if (gpus < booked) {
        journal.Fail("3 reservation displaced",
                     fmt::format("{} has {} of the {} GPUs that it booked on {}", name, gpus, booked, node));
      }
    }
  }

  bool has_begun_ = false;
  std::map<std::string, ReservationStatus> booked_;
};

}  // namespace

std::unique_ptr<Check> MakeCalendarCheck() { return std::make_unique<CalendarCheck>(); }

}  // namespace muster::properties
