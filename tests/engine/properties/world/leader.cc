#include "tests/engine/properties/world/leader.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/world/describe.h"

namespace muster::properties {

Leader::Leader(Settings settings, const ClusterState& state, Journal& journal)
    : settings_(std::move(settings)), journal_(journal), engine_(settings_) {
  for (const auto make : {MakePlacementCheck, MakeGangCheck, MakeHoldCheck, MakeVictimCheck, MakePurposeCheck,
                          MakeReportCheck, MakeLifecycleCheck, MakeCalendarCheck})
    checks_.push_back(make());
  for (const Fact& fact : state.List()) Tell(fact);
}

void Leader::Tell(const Fact& fact) {
  journal_.Write(fact);
  belief_.Take(fact);
  fact.gone ? engine_.Remove(*fact.object) : engine_.Set(*fact.object);
}

void Leader::Answer(const Bind& bind, BindOutcome outcome) {
  constexpr std::array kOutcomes = {"bound", "refused", "superseded", "unknown"};
  journal_.Write("answer", fmt::format("bind {}: {}", bind.pod.name, kOutcomes.at(static_cast<size_t>(outcome))));
  belief_.Answered(bind, outcome);
  engine_.BindEnded(bind.pod, outcome);
}

void Leader::Answer(const Evict& evict, EvictionOutcome outcome) {
  constexpr std::array kOutcomes = {"accepted", "refused", "unknown"};
  journal_.Write("answer", fmt::format("evict {}: {}", evict.pod.name, kOutcomes.at(static_cast<size_t>(outcome))));
  if (outcome == EvictionOutcome::kRefused) journal_.Count("refused eviction");
  if (!evict.only_hastens) belief_.Answered(evict, outcome);
  engine_.EvictionEnded(evict.pod, outcome);
}

void Leader::Answer(const Suspend& suspend, SuspensionOutcome outcome) {
  constexpr std::array kOutcomes = {"accepted", "refused", "impossible", "unknown"};
  const std::string said = kOutcomes.at(static_cast<size_t>(outcome));
  journal_.Write("answer", fmt::format("suspend {}: {}", suspend.job.name, said));
  journal_.Count("suspension: " + said);
  belief_.Answered(suspend, outcome);
  engine_.SuspensionEnded(suspend.job, outcome);
}

void Leader::Note(const Decision& decision, Turn& turn) {
  const auto find = [&](const ObjectRef& ref) {
    turn.idle = false;
    const Pod* pod = belief_.seen().FindPod(ref);
    if (!pod) journal_.Fail("1 no such pod", Describe(decision));
    return pod;
  };
  if (const auto* bind = std::get_if<Bind>(&decision)) {
    if (const Pod* pod = find(bind->pod); pod && belief_.Decided(*bind, turn.now)) turn.started.push_back(pod);
  }
  const auto* suspend = std::get_if<Suspend>(&decision);
  for (const Evict& evict : StopsIn(decision)) {
    // A suspension that got no answer is sent again as it was, though some of its pods may have gone.
    if (suspend && !suspended_.insert(evict.pod.uid).second && !belief_.seen().FindPod(evict.pod)) continue;
    const Pod* pod = find(evict.pod);
    if (!pod) continue;
    const Turn::Victim victim{pod, &evict, suspend, belief_.NoticeEnds(*pod)};
    if (belief_.Decided(evict)) turn.victims.push_back(victim);
  }
  belief_.Reported(decision, turn.now);
}

std::vector<Decision> Leader::Decide(Time now, bool informed) {
  std::vector<Decision> decisions = engine_.Decide(now);
  // A paused search, the other gangs' turns, claims, wake-ups and reports each have a share of their own.
  constexpr int64_t kMostBudgets = 4;
  if (engine_.WorkOfLastDecide() > kMostBudgets * Settings{}.work_per_decide)
    journal_.Fail("8 too much work", fmt::format("one Decide took {} steps", engine_.WorkOfLastDecide()));
  const HeldCapacity before = std::exchange(held_, HeldCapacity::Of(engine_));
  Turn turn{.now = now,
            .settings = settings_,
            .decisions = decisions,
            .belief = belief_,
            .held_before = before,
            .held = held_,
            .finished = engine_.NextWake() > now};
  turn.idle = informed && turn.finished;
  if (decisions.empty()) journal_.Write("DECIDES", "nothing");
  for (const Decision& decision : decisions) {
    journal_.Write(decision);
    Note(decision, turn);
  }
  belief_.Tick(now);
  if (journal_.logging() && held_.Text() != before.Text()) journal_.Write("holds", held_.Text());
  for (const auto& [owner, kind] : held_.kinds) {
    if (before.KindFor(owner) != kind) journal_.Count("hold: " + kind);
  }
  for (const std::unique_ptr<Check>& check : checks_) {
    if (!journal_.failure()) check->After(turn, journal_);
  }
  return decisions;
}

}  // namespace muster::properties
