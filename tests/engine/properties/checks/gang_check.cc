#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

// A refused bind or eviction is tried again within this time.
constexpr Duration kLongestRetry = std::chrono::minutes(2);

// A count, and when it last changed.
struct Counter {
  void Set(int value, Time now) {
    if (std::exchange(count, value) != value) changed = now;
  }

  int count = 0;
  Time changed;
};

class GangCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    first_turn_ = std::min(first_turn_, turn.now);
    std::set<std::string> started;
    for (const Pod* pod : turn.started) started.insert(GangOf(*pod));
    for (const std::string& gang : started) CheckStart(turn, gang, journal);
    for (const auto& [pod, evict, suspend, notice_ends] : turn.victims) {
      if (evict->reason == "GangTimeout") CheckTimeout(turn, *pod, journal);
      if (evict->reason == "BrokenGang") CheckBrokenLongEnough(turn, *pod, journal);
    }
    for (auto run = runs_.begin(); run != runs_.end();)
      run = Follow(turn, run->first, run->second, journal) ? std::next(run) : runs_.erase(run);
  }

 private:
  // A gang that this leader started, for as long as any member has a place. A new leader has to guess the past of
  // other gangs, so it is not held to that.
  struct Run {
    Time since;
    bool maybe_whole = false;   // Going by the answers to its binds.
    bool surely_whole = false;  // Going by the watch.
    Time partial_since = kNever;
    Time last_whole{};
    Time last_untorn{};  // No subgroup had some of its members but too few.
    bool has_minimum = false;
    Counter upsets;
    Counter refused_binds;
  };

  static bool StartsNow(const Turn& turn, const Pod* pod) { return std::ranges::count(turn.started, pod) > 0; }

  void CheckStart(const Turn& turn, const std::string& name, Journal& journal) {
    const Belief& belief = turn.belief;
    const Belief::Gang gang = belief.GangNamed(name);
    const GangRules rules(belief.seen(), *gang.members[0]);
    if (!rules.known()) return journal.Fail("2 bound without its gang", name + " has no PodGroup");

    std::vector<const Pod*> counted = gang.Counted();
    for (const Pod* pod : gang.members) {
      const bool evicted_now = std::ranges::count(turn.victims, pod, &Turn::Victim::pod) > 0;
      if (evicted_now || belief.IsInDoubt(*pod)) counted.push_back(pod);
    }
    std::vector<const Pod*> existing = counted;
    existing.insert(existing.end(), gang.waiting.begin(), gang.waiting.end());
    const std::vector<const Pod*> late = rules.StillToCome(existing);
    const bool first = std::ranges::all_of(counted, [&](const Pod* pod) { return StartsNow(turn, pod); });
    counted.insert(counted.end(), late.begin(), late.end());
    if (const std::string why = rules.WhyShort(counted); !why.empty())
      journal.Fail("2 bound without its gang", fmt::format("{} has a place for {}", name, why));
    for (const Pod* pod : turn.started) {
      if (const std::string why = GangOf(*pod) == name ? rules.WhyTorn(*pod, counted) : ""; !why.empty())
        journal.Fail("2 bound without its subgroup", fmt::format("{} has a place for {}", name, why));
    }
    if (!first) return;

    runs_[name] = {.since = turn.now};
    if (late.empty() || gang.staying.empty()) return;
    const int needed = static_cast<int>(late.size()) * GpuAskOf(belief.seen(), *late[0]).total_milli();
    if (turn.held.MilliFor(name) < needed || !FindPlaces(belief.seen(), belief.Places(), {late, gang.staying}))
      journal.Fail("2 no place for late members", name + " was started");
  }

  void CheckTimeout(const Turn& turn, const Pod& victim, Journal& journal) const {
    const auto run = runs_.find(GangOf(victim));
    if (run == runs_.end()) return;
    if (run->second.surely_whole) journal.Fail("2 timed out though once whole", run->first);
    if (turn.now < run->second.since + turn.settings.gang_timeout) journal.Fail("2 timed out early", run->first);
  }

  void CheckBrokenLongEnough(const Turn& turn, const Pod& victim, Journal& journal) const {
    constexpr Duration kForTrainingJobs = std::chrono::minutes(30);
    const auto run = runs_.find(GangOf(victim));
    const Time whole = run == runs_.end()        ? first_turn_
                       : run->second.has_minimum ? run->second.last_untorn
                                                 : run->second.last_whole;
    if (turn.now < whole + turn.settings.broken_gang_timeout.value_or(kForTrainingJobs))
      journal.Fail("2 given no time to heal", GangOf(victim));
  }

  // False once the run is over.
  static bool Follow(const Turn& turn, const std::string& name, Run& run, Journal& journal) {
    const Belief& belief = turn.belief;
    const Belief::Gang gang = belief.GangNamed(name);
    if (gang.staying.empty() || !gang.members[0]->membership) return false;
    const GangRules rules(belief.seen(), *gang.members[0]);
    if (!rules.known() || HasEnded(belief.seen(), *gang.members[0])) return false;
    const std::vector<const Pod*> counted = gang.Counted();
    const auto enough = [&](auto counts) { return std::ranges::count_if(counted, counts) >= rules.min_members(); };
    // A member may be evicted in the very turn that learns of the last bind.
    const auto has_run = [&](const Pod* pod) {
      const bool stayed = !belief.IsLeaving(*pod) || std::ranges::count(turn.victims, pod, &Turn::Victim::pod) > 0;
      return pod->phase == PodPhase::kSucceeded || (belief.IsConfirmed(*pod) && stayed);
    };
    run.maybe_whole |= std::ranges::count_if(gang.members, has_run) >= rules.min_members();
    run.surely_whole |= enough([](const Pod* pod) { return !pod->node_name.empty(); });
    run.has_minimum = std::ssize(counted) >= rules.min_members();
    if (run.has_minimum) run.last_whole = turn.now;
    if (std::ranges::all_of(counted, [&](const Pod* pod) { return rules.WhyTorn(*pod, counted).empty(); }))
      run.last_untorn = turn.now;
    run.upsets.Set(belief.UpsetsOf(name), turn.now);
    run.refused_binds.Set(belief.RefusedBindsOf(name), turn.now);

    // Late members have a timeout of their own, after which they are placed as they come.
    const bool partial = std::ssize(counted) < rules.min_members() && RoleOf(*gang.members[0]) != "leader";
    run.partial_since = partial ? std::min(run.partial_since, turn.now) : kNever;
    if (!partial || !turn.finished) return true;
    if (turn.now >= run.refused_binds.changed + kLongestRetry) CheckFirstClaim(turn, name, gang, journal);
    if (turn.now < run.upsets.changed + kLongestRetry) return true;

    const bool evictable =
        !belief.seen().Find<DisruptionBudget>(name) &&
        std::ranges::all_of(gang.staying, [&](const Place& p) { return belief.IsConfirmed(*p.pod); });
    if (!run.maybe_whole && evictable && turn.now >= run.partial_since + turn.settings.gang_timeout + kLongestRetry)
      journal.Fail("2 partial past its timeout", name + " was never whole, and keeps its place");
    return true;
  }

  // The search knows nothing of queues, holds and free volumes, so this judges only where there are none.
  static void CheckFirstClaim(const Turn& turn, const std::string& name, const Belief::Gang& gang, Journal& journal) {
    const ClusterState& seen = turn.belief.seen();
    if (turn.started.empty() || turn.held_before.count > (turn.held_before.KindFor(name).empty() ? 0 : 1) ||
        !seen.All<Queue>().empty() || !seen.All<Reservation>().empty() ||
        !RelationsOf(*gang.members[0]).volume_claims.empty())
      return;
    // Those that were partial themselves have as good a claim.
    const auto newcomer = [&](const Place& place) {
      if (!StartsNow(turn, place.pod)) return false;
      return std::ranges::all_of(turn.belief.GangNamed(GangOf(*place.pod)).staying,
                                 [&](const Place& member) { return StartsNow(turn, member.pod); });
    };
    std::vector<Place> without = turn.belief.Places();
    std::erase_if(without, newcomer);
    if (FindPlaces(seen, without, gang.Question()) && !FindPlaces(seen, turn.belief.Places(), gang.Question()))
      journal.Fail("2 first claim", fmt::format("new work took the room that would have completed {}", name));
  }

  std::map<std::string, Run> runs_;
  Time first_turn_ = kNever;
};

}  // namespace

std::unique_ptr<Check> MakeGangCheck() { return std::make_unique<GangCheck>(); }

}  // namespace muster::properties
