#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/checks/grounds.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

// A gang keeps its minimum or goes whole.
std::string WhyGangIsBroken(const Turn& turn, const Pod& victim) {
  const Belief::Gang gang = turn.belief.GangNamed(GangOf(victim));
  if (gang.staying.empty()) return {};
  std::vector<const Pod*> counted = gang.Counted();
  for (const Pod* member : gang.members) {
    if (turn.belief.IsInDoubt(*member)) counted.push_back(member);
  }
  // A member that goes for its GPU in the same turn may be what breaks the gang.
  for (const Turn::Victim& other : turn.victims) {
    if (IsForBadGpu(other.evict->reason) && GangOf(*other.pod) == GangOf(victim)) counted.push_back(other.pod);
  }
  return GangRules(turn.belief.seen(), victim).WhyShort(counted);
}

class VictimCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    for (const Decision& decision : turn.decisions) {
      if (const auto* notice = std::get_if<Notice>(&decision); notice && notice->reason == "StopAnnounced")
        NoteGrounds(turn, *notice);
    }
    for (const auto& [pod, evict, suspend, notice_ends] : turn.victims) {
      journal.Count("eviction: " + evict->reason);
      const std::string evicted = fmt::format("{} was evicted ({})", pod->ref.name, evict->reason);
      const bool expendable =
          evict->reason == "Preempted" && pod->priority < turn.settings.preemption.other_schedulers_below;
      if (!IsOurs(*pod) && !expendable) return journal.Fail("4 foreign pod evicted", evicted);
      if (!IsOurs(*pod)) journal.Count("foreign pod preempted");
      if (!turn.belief.IsPlaced(*pod)) return journal.Fail("4 no grounds", evicted + ", but it has no node");
      if (const std::string why = WhyNoGroundsWhenDecided(turn, *pod, *evict, notice_ends); !why.empty())
        journal.Fail("4 no grounds", evicted + ", but " + why);
      if (IsForBadGpu(evict->reason) || notice_ends != kNever || turn.belief.WasRequeued(*pod)) continue;
      if (const std::string why = WhyGangIsBroken(turn, *pod); !why.empty())
        journal.Fail("4 gang broken", evicted + ", which leaves its gang " + why);
    }
    if (turn.victims.empty()) return;
    for (const DisruptionBudget* budget : turn.belief.seen().All<DisruptionBudget>()) {
      const auto spends = [&](const Turn::Victim& victim) {
        return victim.notice_ends == kNever && !turn.belief.WasRequeued(*victim.pod) && victim.pod->ready &&
               budget->selector->Matches(victim.pod->labels);
      };
      if (std::ranges::count_if(turn.victims, spends) > budget->disruptions_allowed)
        journal.Fail("4 budget exceeded", fmt::format("{} allows {}", budget->ref.name, budget->disruptions_allowed));
    }
  }

 private:
  // A notice does not say the reason, so each is weighed now.
  void NoteGrounds(const Turn& turn, const Notice& notice) {
    const Pod& pod = *turn.belief.seen().FindPod(notice.about);
    for (const std::string_view reason : kEvictionReasons)
      objections_[pod.ref.uid][reason] = WhyNoGrounds(turn, pod, reason, notice.message);
  }

  // A leader that goes on with an earlier one's notice does not show when it decides to.
  std::string WhyNoGroundsWhenDecided(const Turn& turn, const Pod& pod, const Evict& evict, Time notice_ends) {
    std::string now = WhyNoGrounds(turn, pod, evict.reason, evict.message);
    if (notice_ends == kNever || now.empty()) return now;
    const auto then = objections_.find(pod.ref.uid);
    return then == objections_.end() ? "" : then->second.at(evict.reason);
  }

  std::map<std::string, std::map<std::string_view, std::string>> objections_;  // By the pod's UID, then the reason.
};

}  // namespace

std::unique_ptr<Check> MakeVictimCheck() { return std::make_unique<VictimCheck>(); }

}  // namespace muster::properties
