// Holds are read from the engine's views, which show their GPUs only.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

class HoldCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    for (const Pod* pod : turn.started) CheckBind(turn, *pod, journal);
    FollowStarvingGangs(turn);
    for (const Decision& decision : turn.decisions) {
      if (const auto* report = std::get_if<ReportReservation>(&decision))
        booked_nodes_[report->reservation.name] = report->status.nodes;
    }
    if (!turn.finished) return;
    for (const Reservation* reservation : turn.belief.seen().All<Reservation>())
      CheckReservation(turn, *reservation, journal);
    for (const auto& [owner, kind] : turn.held.kinds) {
      if (kind == kPreemptionHold || kind == kStarvationHold) CheckWhole(turn, owner, journal);
      if (kind == kLateMembersHold) CheckLateMembersDeadline(turn, owner, journal);
    }
  }

 private:
  // Work that ends by this time may use the hold. Only a starving gang's and a future reservation's can be lent.
  Time LentUntil(const Turn& turn, const HeldCapacity::Part& part) const {
    const auto* reservation = turn.belief.seen().Find<Reservation>(part.owner);
    if (part.kind == kReservationHold && reservation && turn.now < *reservation->start) return *reservation->start;
    return part.kind == kStarvationHold ? starving_until_.at(part.owner) : Time{};
  }

  // The engine does not show when a starving gang will need its place. It is no later than the last declared end of
  // the work that has been in the way.
  void FollowStarvingGangs(const Turn& turn) {
    std::erase_if(starving_until_, [&](const auto& item) { return turn.held.KindFor(item.first) != kStarvationHold; });
    std::vector<Place> places;
    for (const HeldCapacity::Part& part : turn.held.parts) {
      if (part.kind != kStarvationHold) continue;
      if (places.empty()) places = turn.belief.Places();
      Time& until = starving_until_[part.owner];
      for (const Place& place : places) {
        const Time end = turn.belief.DeclaredEnd(*place.pod);
        // A pod can keep a volume from the gang on any node.
        const bool in_the_way = place.node == part.node || !RelationsOf(*place.pod).volume_claims.empty();
        if (in_the_way && end != kNever) until = std::max(until, end);
      }
    }
  }

  void CheckBind(const Turn& turn, const Pod& pod, Journal& journal) const {
    const Place place = turn.belief.PlaceOf(pod);
    if (GpuAskOf(turn.belief.seen(), pod).count == 0 || HadItsOwnHold(turn, pod, place.node)) return;
    CheckLeft(turn, place, "", journal);
    for (const std::string& gpu : place.gpus) CheckLeft(turn, place, gpu, journal);
  }

  // What was held both before and after the pod was bound must still be there when its owners need it. For one GPU,
  // or with none for the node's count of them.
  void CheckLeft(const Turn& turn, const Place& taken, const std::string& gpu, Journal& journal) const {
    const Belief& belief = turn.belief;
    const Time end = WishesOf(*taken.pod).preemptible == false ? kNever : belief.DeclaredEnd(*taken.pod);
    int held = 0;
    Time needed_at = turn.now;
    for (const HeldCapacity::Part& part : turn.held_before.parts) {
      const int kept = std::min(part.milli, turn.held.MilliLike(part));
      if (part.node != taken.node || part.gpu != gpu || kept == 0) continue;
      // It may have been somewhere else when the pod was bound.
      if (part.kind == kStarvationHold && turn.held.PartsOf(part.owner) != turn.held_before.PartsOf(part.owner))
        continue;
      if (end <= LentUntil(turn, part)) {
        journal.Count("backfill");
      } else {
        held += kept;
        needed_at = std::max(needed_at, LentUntil(turn, part));
      }
    }
    if (held == 0) return;
    std::vector<Place> lasting = belief.StayingPlaces();
    std::erase_if(lasting, [&](const Place& place) {
      return place.node != taken.node || (place.pod != taken.pod && belief.DeclaredEnd(*place.pod) <= needed_at);
    });
    int used = MilliTaken(lasting, gpu);
    for (const Place& place : lasting) used += gpu.empty() ? GpuAskOf(belief.seen(), *place.pod).total_milli() : 0;
    if (used + held > (gpu.empty() ? CountGpusOn(belief.seen(), taken.node) : 1) * kWholeGpu) {
      journal.Fail("3 held capacity taken",
                   fmt::format("{} was given {}, of which {} thousandths stay in use and {} are held for others",
                               taken.pod->ref.name, gpu.empty() ? taken.node : gpu, used, held));
    }
  }

  // Holds that wait for work to end can overlap, and then the owner of one goes ahead of the other.
  static bool HadItsOwnHold(const Turn& turn, const Pod& pod, const std::string& node) {
    return std::ranges::any_of(turn.held_before.parts, [&](const HeldCapacity::Part& part) {
      if (part.node != node) return false;
      if (const auto* reservation = turn.belief.seen().Find<Reservation>(part.owner))
        return reservation->owners.Matches(pod.labels) && turn.now >= *reservation->start;
      // The hold for a moved pod need not name it, but ends when its replacement comes.
      if (part.owner.empty()) return turn.held.MilliLike(part) < part.milli;
      return part.owner == GangOf(pod) || part.owner == pod.ref.name;
    });
  }

  // Whatever is booked on a node is either held or in use by owners, until the reservation expires.
  void CheckReservation(const Turn& turn, const Reservation& reservation, Journal& journal) const {
    const std::string& name = reservation.ref.name;
    if (turn.now >= reservation.expiry) {
      if (turn.held.MilliFor(name) > 0) journal.Fail("3 hold never ends", "reservation " + name + " has expired");
      return;
    }
    const auto reported = booked_nodes_.find(name);
    const std::vector<std::string>& nodes =
        reported == booked_nodes_.end() ? reservation.status.nodes : reported->second;
    for (const std::string& node : nodes) {
      if (!turn.belief.seen().Find<Node>(node)) continue;
      int64_t gpus = turn.held.MilliOn(node, name) / kWholeGpu;
      // A node's devices can be withdrawn before the node goes.
      const int64_t booked =
          std::min<int64_t>(std::ranges::count(nodes, node) * reservation.shapes[0].demands->requests.Get(kGpu),
                            CountGpusOn(turn.belief.seen(), node));
      if (gpus >= booked) continue;
      for (const Place& place : turn.belief.Places()) {
        if (place.node == node && reservation.owners.Matches(place.pod->labels))
          gpus += GpuAskOf(turn.belief.seen(), *place.pod).count;
      }
      if (gpus < booked) {
        journal.Fail("3 reservation displaced",
                     fmt::format("{} has {} of the {} GPUs that it booked on {}", name, gpus, booked, node));
      }
    }
  }

  // A hold on nodes for a gang that has yet to start covers at least its smallest members.
  static void CheckWhole(const Turn& turn, const std::string& name, Journal& journal) {
    const int held = turn.held.MilliFor(name);
    // A hold that has not changed may have been planned for fewer members.
    if (held == 0 || held == turn.held_before.MilliFor(name)) return;
    const Belief::Gang gang = turn.belief.GangNamed(name);
    if (gang.waiting.empty() || gang.waiting.size() < gang.members.size()) return;
    std::vector<int> asks;
    asks.reserve(gang.waiting.size());
    for (const Pod* pod : gang.waiting) asks.push_back(GpuAskOf(turn.belief.seen(), *pod).total_milli());
    std::ranges::sort(asks);
    asks.resize(GangRules(turn.belief.seen(), *gang.waiting[0]).min_members());
    const int needed = std::accumulate(asks.begin(), asks.end(), 0);
    if (held < needed)
      journal.Fail("3 hold nibbled", fmt::format("{} needs {} thousandths of GPUs, and holds {}", name, needed, held));
  }

  static void CheckLateMembersDeadline(const Turn& turn, const std::string& name, Journal& journal) {
    for (const Place& member : turn.belief.GangNamed(name).staying) {
      const std::optional<Time> bound = member.pod->scheduled;
      if (bound && turn.now > *bound + turn.settings.holds.late_members_timeout)
        journal.Fail("3 hold never ends", "the late members of " + name + " are past due");
    }
  }

  std::map<std::string, Time> starving_until_;
  std::map<std::string, std::vector<std::string>> booked_nodes_;  // As this leader last reported them.
};

}  // namespace

std::unique_ptr<Check> MakeHoldCheck() { return std::make_unique<HoldCheck>(); }

}  // namespace muster::properties
