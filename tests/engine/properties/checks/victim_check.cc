#include <fmt/format.h>

#include <algorithm>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

bool IsForBadGpu(const Evict& evict) { return evict.reason == "GpuQuarantined" || evict.reason == "GpuCordoned"; }

std::string WhyNoRightToDisplace(const Belief& belief, const Pod& victim, const Evict& evict) {
  const Belief::Gang gang = belief.GangNamed(NameIn(evict.message));
  if (gang.members.empty()) return "it names no gang that it is for";
  const Pod& claimant = *gang.members[0];
  if (WishesOf(victim).preemptible == false) return "it is not preemptible";
  if (!claimant.may_preempt) return "that gang may not preempt";
  if (evict.reason == "Preempted") return claimant.priority > victim.priority ? "" : "its priority is not lower";
  if (WishesOf(claimant).queue == WishesOf(victim).queue) return "a queue cannot reclaim from itself";
  for (const auto* up = belief.seen().Find<Queue>(WishesOf(claimant).queue); up;
       up = belief.seen().Find<Queue>(up->parent)) {
    // A parent has the guarantees of its children.
    if (!up->guarantee.empty() || up->ref.name == "parent") return {};
  }
  return "that gang's queue has no guarantee";
}

std::string WhyNoGrounds(const Turn& turn, const Pod& victim, const Evict& evict) {
  const Belief& belief = turn.belief;
  if (evict.reason == "Preempted" || evict.reason == "Reclaimed") return WhyNoRightToDisplace(belief, victim, evict);
  if (evict.reason == "Defragmented")
    return WishesOf(victim).movable == true && !victim.controller_uid.empty() ? "" : "it is not movable";
  if (evict.reason == "BackfillOverrun") {
    // A gang goes whole once any member is over its time.
    const bool overran = std::ranges::any_of(belief.GangNamed(GangOf(victim)).members, [&](const Pod* member) {
      return belief.IsPlaced(*member) && belief.DeclaredEnd(*member) <= turn.now;
    });
    return overran && WishesOf(victim).preemptible != false ? "" : "it is within its time, or not preemptible";
  }
  if (IsForBadGpu(evict)) {
    const Place place = belief.PlaceOf(victim);
    const std::vector<std::string> bad = BadGpusOn(belief.seen(), place.node);
    return std::ranges::find_first_of(place.gpus, bad) != place.gpus.end() ? "" : "it has no bad GPU";
  }
  if (evict.reason == "GangEviction") return victim.doomed ? "" : "no eviction of its gang had begun";
  return evict.reason == "GangTimeout" ? "" : "no generated setting gives that reason";
}

// A gang keeps its minimum or goes whole.
std::string WhyGangIsBroken(const Turn& turn, const Pod& victim) {
  const Belief::Gang gang = turn.belief.GangNamed(GangOf(victim));
  if (gang.staying.empty()) return {};
  std::vector<const Pod*> counted = gang.Counted();
  for (const Pod* member : gang.members) {
    if (turn.belief.IsInDoubt(*member)) counted.push_back(member);
  }
  // A member that goes for its GPU in the same turn may be what breaks the gang.
  for (const auto& [pod, evict] : turn.victims) {
    if (IsForBadGpu(*evict) && GangOf(*pod) == GangOf(victim)) counted.push_back(pod);
  }
  return GangRules(turn.belief.seen(), victim).WhyShort(counted);
}

class VictimCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    for (const auto& [pod, evict] : turn.victims) {
      journal.Count("eviction: " + evict->reason);
      const std::string evicted = fmt::format("{} was evicted ({})", pod->ref.name, evict->reason);
      if (!IsOurs(*pod)) return journal.Fail("4 foreign pod evicted", evicted);
      if (!turn.belief.IsPlaced(*pod)) return journal.Fail("4 no grounds", evicted + ", but it has no node");
      if (const std::string why = WhyNoGrounds(turn, *pod, *evict); !why.empty())
        journal.Fail("4 no grounds", evicted + ", but " + why);
      if (const std::string why = IsForBadGpu(*evict) ? "" : WhyGangIsBroken(turn, *pod); !why.empty())
        journal.Fail("4 gang broken", evicted + ", which leaves its gang " + why);
    }
    if (turn.victims.empty()) return;
    for (const DisruptionBudget* budget : turn.belief.seen().All<DisruptionBudget>()) {
      const auto spends = [&](const Turn::Victim& victim) {
        return victim.pod->ready && budget->selector->Matches(victim.pod->labels);
      };
      if (std::ranges::count_if(turn.victims, spends) > budget->disruptions_allowed)
        journal.Fail("4 budget exceeded", fmt::format("{} allows {}", budget->ref.name, budget->disruptions_allowed));
    }
  }
};

}  // namespace

std::unique_ptr<Check> MakeVictimCheck() { return std::make_unique<VictimCheck>(); }

}  // namespace muster::properties
