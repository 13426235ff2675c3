// Holds are read from the engine's views, which show their GPUs only.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/time_rules.h"

namespace muster::properties {
namespace {

class HoldCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    for (const Pod* pod : turn.started) CheckBind(turn, *pod, journal);
    FollowStarvingGangs(turn);
    if (!turn.finished) return;
    for (const auto& [owner, kind] : turn.held.kinds) {
      if (kind == kPreemptionHold || kind == kStarvationHold) CheckWhole(turn, owner, journal);
      if (kind == kLateMembersHold) CheckLateMembersDeadline(turn, owner, journal);
      if (kind == kReplacementHold) CheckKeptPlaces(turn, owner, journal);
    }
    std::erase_if(last_losses_, [&](const auto& item) { return turn.held.KindFor(item.first) != kReplacementHold; });
  }

 private:
  // Work that ends before then may use the hold. Only a starving gang's and a future reservation's can be lent.
  Window NeededIn(const Turn& turn, const HeldCapacity::Part& part) const {
    Window window{part.kind == kStarvationHold ? starving_until_.at(part.owner) : turn.now, kNever};
    if (const auto* reservation = turn.belief.seen().Find<Reservation>(part.owner))
      window = WindowOf(*reservation, turn.now).value_or(window);
    return {std::max(window.start, turn.now), window.end};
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
    const bool preemptible = IsPreemptible(belief.seen(), *taken.pod);
    const Time end = preemptible ? belief.DeclaredEnd(*taken.pod) : kNever;
    std::vector<std::pair<Window, int>> needs;
    for (const HeldCapacity::Part& part : turn.held_before.parts) {
      const int kept = std::min(part.milli, turn.held.MilliLike(part));
      if (part.node != taken.node || part.gpu != gpu || kept == 0) continue;
      // It may have been somewhere else when the pod was bound.
      if (part.kind == kStarvationHold && turn.held.PartsOf(part.owner) != turn.held_before.PartsOf(part.owner))
        continue;
      // A guess at either end may make a starving gang late, but never a reservation.
      const bool by_guess = part.kind == kStarvationHold && preemptible && belief.MayGuess(turn.now);
      if (const Window needed = NeededIn(turn, part); end <= needed.start || by_guess) {
        journal.Count("backfill");
      } else {
        needs.emplace_back(needed, kept);
      }
    }
    // Reservations for different times share a node.
    for (const auto& need : needs) {
      const Time time = need.first.start;
      int held = 0;
      for (const auto& [window, milli] : needs) held += window.Contains(time) ? milli : 0;
      CheckLeftAt(turn, taken, gpu, time, held, journal);
    }
  }

  static void CheckLeftAt(const Turn& turn, const Place& taken, const std::string& gpu, Time time, int held,
                          Journal& journal) {
    const Belief& belief = turn.belief;
    std::vector<Place> lasting = belief.StayingPlaces();
    std::erase_if(lasting, [&](const Place& place) {
      return place.node != taken.node || (place.pod != taken.pod && belief.DeclaredEnd(*place.pod) <= time);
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
    // A reservation may have been lent or elsewhere until this turn.
    for (const Reservation* reservation : turn.belief.seen().All<Reservation>()) {
      const std::optional<Window> window = WindowOf(*reservation, turn.now);
      const bool is_here = turn.held_before.MilliOn(node, reservation->ref.name) > 0 ||
                           std::ranges::count(turn.belief.StatusOf(*reservation).nodes, node) > 0;
      if (is_here && Owns(*reservation, pod) && window && window->Contains(turn.now)) return true;
    }
    // So may the place that is kept for a replacement begin and end in one turn.
    if (pod.membership && turn.belief.JustLeft(GangOf(pod), node)) return true;
    return std::ranges::any_of(turn.held_before.parts, [&](const HeldCapacity::Part& part) {
      if (part.node != node) return false;
      // The hold for a moved pod need not name it, but ends when its replacement comes.
      if (part.owner.empty()) return turn.held.MilliLike(part) < part.milli;
      return part.owner == GangOf(pod) || part.owner == pod.ref.name;
    });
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

  // Places are kept for a bounded time after the last loss, and only for a job that will make new pods.
  void CheckKeptPlaces(const Turn& turn, const std::string& name, Journal& journal) {
    const Lifecycle* job = LifecycleOf(turn.belief.seen(), name);
    if (job && (job->ended || job->deleting))
      journal.Fail("3 place kept in vain", name + " has ended, or is being deleted");
    const int upsets = turn.belief.OwnUpsetsOf(name);
    auto& [seen, since] = last_losses_.try_emplace(name, upsets, turn.now).first->second;
    if (std::exchange(seen, upsets) != upsets) since = turn.now;
    if (turn.now > since + turn.settings.holds.replacement_timeout)
      journal.Fail("3 hold never ends", "the replacements of " + name + " are past due");
  }

  std::map<std::string, Time> starving_until_;
  std::map<std::string, std::pair<int, Time>> last_losses_;  // By gang: its upsets, and when they last changed.
};

}  // namespace

std::unique_ptr<Check> MakeHoldCheck() { return std::make_unique<HoldCheck>(); }

}  // namespace muster::properties
