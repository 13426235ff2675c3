#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/queue_rules.h"

namespace muster::properties {
namespace {

// No hold for which pods were evicted expires sooner.
constexpr Duration kShortestDrain = std::chrono::minutes(10);

bool MakesRoom(const Evict& evict) {
  return evict.reason == "Preempted" || evict.reason == "Reclaimed" || evict.reason == "Defragmented" ||
         evict.reason == "BrokenGang";
}

class PurposeCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    std::set<std::string> claimants;
    for (const Turn::Victim& victim : turn.victims) {
      if (MakesRoom(*victim.evict) && victim.notice_ends == kNever) claimants.insert(NameIn(victim.evict->message));
    }
    for (const std::string& gang : claimants) {
      if (Started(turn, gang) || WasDisplaced(turn, gang)) continue;
      CheckItWillFit(turn, gang, journal);
      // A new promise must not excuse an older one.
      promises_.try_emplace(gang, Promise{turn.now, turn.belief.UpsetsOf(gang)});
    }
    std::erase_if(promises_, [&](const auto& item) { return !Follow(turn, item.first, item.second, journal); });
  }

 private:
  // Pods were evicted for a gang that has yet to start.
  struct Promise {
    Time made;
    int upsets = 0;
  };

  static bool Started(const Turn& turn, const std::string& gang) {
    return std::ranges::any_of(turn.started, [&](const Pod* pod) { return GangOf(*pod) == gang; });
  }

  // Whether its hold is gone, and a gang that may have a better right has just got a place or a hold.
  static bool WasDisplaced(const Turn& turn, const std::string& name) {
    const Belief::Gang gang = turn.belief.GangNamed(name);
    if (gang.members.empty() || turn.held.KindFor(name) == kPreemptionHold) return false;
    std::vector<const Pod*> rivals = turn.started;
    for (const auto& [owner, kind] : turn.held.kinds) {
      const bool is_new =
          turn.held_before.KindFor(owner) != kind || turn.held_before.PartsOf(owner) != turn.held.PartsOf(owner);
      if (kind == kPreemptionHold && is_new) rivals.push_back(turn.belief.GangNamed(owner).members.at(0));
    }
    return std::ranges::any_of(rivals, [&](const Pod* rival) {
      const std::string& queue = WishesOf(*rival).queue;
      return rival->priority > gang.members[0]->priority ||
             ((!queue.empty() || turn.settings.preemption.fair_share) && queue != WishesOf(*gang.members[0]).queue);
    });
  }

  static void CheckItWillFit(const Turn& turn, const std::string& name, Journal& journal) {
    const ClusterState& seen = turn.belief.seen();
    const Belief::Gang gang = turn.belief.GangNamed(name);
    if (gang.members.empty()) return journal.Fail("4 eviction in vain", "there is no gang " + name);
    if (std::ranges::any_of(gang.members, [&](const Pod* member) { return turn.belief.IsInDoubt(*member); })) return;
    const GangRules rules(seen, *gang.members[0]);
    GangQuestion question = gang.Question();
    std::vector<const Pod*> existing = gang.Counted();
    existing.insert(existing.end(), gang.waiting.begin(), gang.waiting.end());
    const std::vector<const Pod*> late = rules.StillToCome(existing);
    // A gang that has begun may have given up waiting for its late members.
    if (!late.empty() && !gang.staying.empty()) return;
    question.candidates.insert(question.candidates.end(), late.begin(), late.end());

    std::vector<Place> staying = turn.belief.StayingPlaces();
    const std::optional<std::vector<Place>> places = FindPlaces(seen, staying, question);
    if (!places)
      return journal.Fail("4 eviction in vain", name + " does not fit even when all that is leaving has gone");
    // With spare members, another choice of them might take less of the queue.
    if (places->size() < question.candidates.size()) return;
    staying.insert(staying.end(), places->begin(), places->end());
    if (const std::string why = WhyOverLimit(seen, *places->front().pod, staying); !why.empty())
      journal.Fail("4 eviction in vain", fmt::format("{} would fit, but {}", name, why));
  }

  // False once the promise is kept, or something has happened that excuses the engine from it.
  static bool Follow(const Turn& turn, const std::string& gang, const Promise& promise, Journal& journal) {
    const Belief& belief = turn.belief;
    if (Started(turn, gang)) {
      journal.Count("preemptor started");
      return false;
    }
    // Room that was made only for late members shows in no bind.
    if (belief.GangNamed(gang).waiting.empty()) return false;
    if (belief.UpsetsOf(gang) != promise.upsets || belief.AnyInDoubt() || turn.now >= promise.made + kShortestDrain ||
        WasDisplaced(turn, gang))
      return false;
    if (turn.held.KindFor(gang) != kPreemptionHold) {
      journal.Fail("4 room not kept", "pods were evicted for " + gang + ", which has no hold");
    } else if (turn.idle && belief.StayingPlaces().size() == belief.Places().size()) {
      journal.Fail("4 room not used", "the pods evicted for " + gang + " have gone, and it still waits");
    }
    return true;
  }

  std::map<std::string, Promise> promises_;
};

}  // namespace

std::unique_ptr<Check> MakePurposeCheck() { return std::make_unique<PurposeCheck>(); }

}  // namespace muster::properties
