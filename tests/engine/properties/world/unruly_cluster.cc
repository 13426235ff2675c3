#include "tests/engine/properties/world/unruly_cluster.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

// Each is far above what these small clusters need, so that only a loop reaches it.
constexpr int kMostDecidesInARow = 2000;
constexpr int kMostRoundsToSettle = 100;
constexpr int kMostWakesToRest = 500;

constexpr Duration kLongerThanAnyTimeout = std::chrono::hours(24);

}  // namespace

UnrulyCluster::UnrulyCluster(Settings settings, Dice& dice, Journal& journal)
    : settings_(std::move(settings)), dice_(dice), journal_(journal) {
  journal_.SetTime(api_.now());
}

void UnrulyCluster::Restart() {
  for (const Decision& decision : std::exchange(in_flight_, {})) {
    if (dice_.Chance(50)) Land(decision, Faults::kOn);
  }
  journal_.Write("RESTART", "a new leader lists the cluster");
  api_.CloseWatches();
  leader_.emplace(settings_, api_.state(), journal_);
}

void UnrulyCluster::Stir() {
  for (int steps = dice_.Below(40); steps > 0 && !journal_.failure(); --steps) {
    if (api_.has_news() && dice_.Chance(75)) {
      leader_->Tell(api_.NextFact(dice_));
    } else if (!in_flight_.empty() && dice_.Chance(60)) {
      std::swap(in_flight_[dice_.Below(std::ssize(in_flight_))], in_flight_.back());
      const Decision decision = std::move(in_flight_.back());
      in_flight_.pop_back();
      Land(decision, Faults::kOn);
    } else if (dice_.Chance(60)) {
      Decide(Faults::kOn);
      if (!api_.has_news() && in_flight_.empty()) break;
    }
  }
  if (dice_.Chance(50)) controllers_.Act(dice_, 60);
}

void UnrulyCluster::Pass(Duration duration) {
  api_.SetTime(api_.now() + duration);
  journal_.SetTime(api_.now());
}

void UnrulyCluster::Settle() {
  for (int round = 0; round < kMostRoundsToSettle && !journal_.failure(); ++round) {
    for (const Decision& decision : std::exchange(in_flight_, {})) Land(decision, Faults::kOff);
    while (api_.has_news()) leader_->Tell(api_.NextFact(dice_));
    Decide(Faults::kOff);
    controllers_.Act(dice_, 100);
    if (in_flight_.empty() && !api_.has_news()) return;
  }
  journal_.Fail("6 never settles", "writes go on with no time passing");
}

void UnrulyCluster::RunUntil(Time time) {
  for (Settle(); api_.now() < time && !journal_.failure(); Settle())
    Pass(std::min({leader_->NextWake(), controllers_.NextWake(), time}) - api_.now());
}

void UnrulyCluster::ComeToRest() {
  journal_.Write("CALM", "no more faults or outside changes");
  // Nodes are asked for again for as long as a gang lacks them, so it ends only when the setting does.
  if (std::exchange(settings_.autoscaler, Autoscaler::kNone) != Autoscaler::kNone) Restart();
  for (int wake = 0; wake < kMostWakesToRest && !journal_.failure(); ++wake) {
    Settle();
    const Duration quiet = api_.now() - last_decision_;
    const Time next = std::min(leader_->NextWake(), controllers_.NextWake());
    // A starving gang's hold waits for work that has outlasted its like to run as long again.
    const Duration longest_guess = leader_->held().count > 0 ? last_decision_ - ApiServer::kEpoch : Duration{0};
    if (next == kNever || quiet > longest_guess + kLongerThanAnyTimeout) return;
    // An engine may look again for ever, for pods to move or a budget that allows an eviction. So one that finds
    // nothing to do is woken ever later.
    Pass(std::max(next - api_.now(), quiet));
  }
  journal_.Fail("6 never rests", "decisions go on with no outside change");
}

// A Decide that has used up its budget of work asks to be called again at once.
void UnrulyCluster::Decide(Faults faults) {
  for (int call = 0; call < kMostDecidesInARow && !journal_.failure(); ++call) {
    for (Decision& decision : leader_->Decide(api_.now(), !api_.has_news() && in_flight_.empty()))
      Send(std::move(decision));
    if (leader_->NextWake() > api_.now()) return;
    // The cluster does not stand still while a search waits to resume.
    if (faults == Faults::kOn && api_.has_news() && dice_.Chance(30)) leader_->Tell(api_.NextFact(dice_));
  }
  journal_.Fail("8 work never ends", "Decide keeps asking to be called again at once");
}

void UnrulyCluster::Send(Decision decision) {
  last_decision_ = api_.now();
  const auto* evict = std::get_if<Evict>(&decision);
  any_bind_ |= std::holds_alternative<Bind>(decision);
  evicted_before_any_bind_ |= !StopsIn(decision).empty() && !any_bind_;
  if (evict) api_.Mark(*evict);
  const bool suspends = std::holds_alternative<Suspend>(decision);
  // A suspension waits for the resumptions before it.
  std::erase_if(in_flight_, [&](const Decision& earlier) {
    const auto* resume = suspends ? std::get_if<Resume>(&earlier) : nullptr;
    if (resume) api_.Write(*resume);
    return resume != nullptr;
  });
  // Whoever writes reports keeps them in order and retries them. Only a resumption matters if it dies with its leader.
  if (evict || suspends || std::holds_alternative<Bind>(decision) || std::holds_alternative<Resume>(decision)) {
    in_flight_.push_back(std::move(decision));
  } else {
    api_.WriteReport(decision);
  }
}

void UnrulyCluster::Land(const Decision& decision, Faults faults) {
  if (const auto* bind = std::get_if<Bind>(&decision)) Land(*bind, faults);
  if (const auto* evict = std::get_if<Evict>(&decision)) Land(*evict, faults);
  if (const auto* suspend = std::get_if<Suspend>(&decision)) Land(*suspend, faults);
  if (const auto* resume = std::get_if<Resume>(&decision)) api_.Write(*resume);
}

void UnrulyCluster::Land(const Bind& bind, Faults faults) {
  const Pod* pod = api_.state().FindPod(bind.pod);
  // A refusal says that the pod is certainly not bound, so it cannot follow a lost reply.
  if (faults == Faults::kOn && pod && pod->node_name.empty() && dice_.Chance(8))
    return leader_->Answer(bind, BindOutcome::kRefused);
  const bool unanswered = faults == Faults::kOn && dice_.Chance(10);
  if (unanswered && dice_.Chance(50)) return leader_->Answer(bind, BindOutcome::kUnknown);
  const BindOutcome outcome = api_.Write(bind);
  leader_->Answer(bind, unanswered ? BindOutcome::kUnknown : outcome);
  if (outcome == BindOutcome::kBound) CheckRoomOnNode(bind.pod.name);
}

void UnrulyCluster::Land(const Evict& evict, Faults faults) {
  if (faults == Faults::kOn && dice_.Chance(8)) return leader_->Answer(evict, EvictionOutcome::kRefused);
  const bool unanswered = faults == Faults::kOn && dice_.Chance(10);
  if (unanswered && dice_.Chance(50)) return leader_->Answer(evict, EvictionOutcome::kUnknown);
  const EvictionOutcome outcome = api_.Write(evict);
  leader_->Answer(evict, unanswered ? EvictionOutcome::kUnknown : outcome);
}

void UnrulyCluster::Land(const Suspend& suspend, Faults faults) {
  const auto is_forbidden = [&](const auto& job) {
    return job.second.forbidden && WorkloadNameOf(job.first) == suspend.job.name;
  };
  if (std::ranges::any_of(controllers_.jobs(), is_forbidden))
    return leader_->Answer(suspend, SuspensionOutcome::kImpossible);
  if (faults == Faults::kOn && dice_.Chance(8)) return leader_->Answer(suspend, SuspensionOutcome::kRefused);
  const bool unanswered = faults == Faults::kOn && dice_.Chance(20);
  if (unanswered && dice_.Chance(50)) return leader_->Answer(suspend, SuspensionOutcome::kUnknown);
  const SuspensionOutcome outcome = api_.Write(suspend);
  leader_->Answer(suspend, unanswered ? SuspensionOutcome::kUnknown : outcome);
}

// However far behind a leader is, Muster's own pods never collide. Another scheduler's can race with them.
void UnrulyCluster::CheckRoomOnNode(const std::string& bound) {
  const Pod* pod = api_.state().Find<Pod>(bound);
  std::vector<Place> others = PlacesIn(api_.state());
  std::erase_if(others, [&](const Place& other) { return other.pod == pod || !IsOurs(*other.pod); });
  const std::string why = WhyNoRoom(api_.state(), {pod, pod->node_name, GpusOf(api_.state(), *pod)}, others);
  if (!why.empty())
    journal_.Fail("1 node overcommitted", fmt::format("{} is on {}, but {}", bound, pod->node_name, why));
}

}  // namespace muster::properties
