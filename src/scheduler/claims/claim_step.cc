#include "scheduler/claims/claim_step.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace muster {

using namespace std::chrono_literals;

ClaimStep::ClaimStep(WriteAccess access, ClaimView& view, Answers answers, const MakeExecutor& make_next)
    : access_(std::move(access)),
      view_(view),
      answers_(std::move(answers)),
      handlers_{.wants_turn =
                    [this](GangClaims& gang) {
                      watching_.erase(&gang);
                      awaiting_turn_.push_back(&gang);
                      GiveTurns();
                    },
                .turn_over =
                    [this] {
                      --writing_;
                      GiveTurns();
                    },
                .ended = std::bind_front(&ClaimStep::GangEnded, this)},
      poke_(access_.client.loop()),
      sweep_(access_.client.loop()),
      writer_(access_, view),
      next_(make_next({.bind_ended = std::bind_front(&ClaimStep::BindEnded, this),
                       .eviction_ended = answers_.eviction_ended,
                       .suspension_ended = answers_.suspension_ended})) {
  view_.on_change = std::bind_front(&ClaimStep::ClaimChanged, this);
  SweepSoon();
}

void ClaimStep::Execute(std::vector<Decision> decisions) {
  // A bind that is issued again, because its outcome is unknown, has had its claims written.
  const auto passed_on = [&](const Bind& bind) { return binding_.contains(bind.pod.uid) && binding_.at(bind.pod.uid); };
  std::map<std::string, std::vector<Bind>> binds_of_gang;
  std::vector<std::string> order;
  for (const Decision& decision : decisions) {
    const auto* bind = std::get_if<Bind>(&decision);
    if (bind == nullptr || bind->grants.claims.empty() || passed_on(*bind)) continue;
    binding_[bind->pod.uid] = false;
    if (std::string gang = view_.GangOf(bind->pod); binds_of_gang.try_emplace(gang).second)
      order.push_back(std::move(gang));
  }
  if (order.empty()) return next_->Execute(std::move(decisions));

  std::vector<Decision> others;
  for (Decision& decision : decisions) {
    auto* bind = std::get_if<Bind>(&decision);
    const auto gang =
        bind == nullptr || passed_on(*bind) ? binds_of_gang.end() : binds_of_gang.find(view_.GangOf(bind->pod));
    if (gang == binds_of_gang.end()) {
      others.push_back(std::move(decision));
    } else {
      gang->second.push_back(std::move(*bind));
    }
  }
  for (const std::string& key : order) {
    auto gang =
        std::make_unique<GangClaims>(std::move(binds_of_gang[key]), access_.client.loop(), view_, writer_, handlers_);
    watching_.insert(gang.get());
    gangs_.emplace(gang.get(), std::move(gang));
  }
  next_->Execute(std::move(others));
}

// Requests are sent in order, so without a limit the first bind would queue behind the claims of a whole backlog.
void ClaimStep::GiveTurns() {
  constexpr int kMaxWriting = 48;
  for (; writing_ < kMaxWriting && !awaiting_turn_.empty(); awaiting_turn_.pop_front()) {
    ++writing_;
    watching_.insert(awaiting_turn_.front());
    awaiting_turn_.front()->Write();
  }
}

void ClaimStep::GangEnded(GangClaims& gang, const ClaimWriter::Result& result) {
  const auto owned = gangs_.extract(&gang);
  watching_.erase(&gang);
  if (!result.failure.empty()) {
    for (const Bind& bind : gang.binds()) {
      spdlog::warn("could not bind {} to {}: {}", bind.pod.Path(), bind.node, result.failure);
      BindEnded(bind.pod, result.transient ? BindOutcome::kUnknown : BindOutcome::kRefused, result.failure);
    }
    return;
  }
  for (const GangClaims::Claim& claim : gang.claims()) {
    Recent& recent = recent_[claim.grant.claim.Path()];
    recent.until = SteadyClock::now() + 1min;
    for (const ObjectRef& pod : claim.pods) {
      recent.pods.push_back(pod);
      binding_[pod.uid] = true;
    }
  }
  next_->Execute({std::make_move_iterator(gang.binds().begin()), std::make_move_iterator(gang.binds().end())});
}

void ClaimStep::BindEnded(const ObjectRef& pod, BindOutcome outcome, std::string_view detail) {
  if (outcome != BindOutcome::kUnknown && binding_.erase(pod.uid) > 0 && outcome != BindOutcome::kBound) {
    for (auto& [path, recent] : recent_) std::erase(recent.pods, pod);
    SweepSoon();
  }
  answers_.bind_ended(pod, outcome, detail);
}

void ClaimStep::ClaimChanged(const ObjectRef& claim) {
  const ResourceClaim* changed = view_.Find(claim);
  if (changed != nullptr && changed->allocation && !changed->reserved_for.empty()) GiveWayTo(*changed);
  SweepSoon();
  if (poke_.pending()) return;
  poke_.Start(0s, [this] {
    for (GangClaims* gang : watching_) gang->Poke();
  });
}

// A rival's write came after our pods were bound. kube-scheduler never backs off, and a node prepares a device for
// only one claim, so one side must go.
void ClaimStep::GiveWayTo(const ResourceClaim& newcomer) {
  const auto is_ours = [&](const std::string& uid) { return binding_.contains(uid); };
  if (recent_.contains(newcomer.ref.Path()) || std::ranges::any_of(newcomer.reserved_for, is_ours)) return;
  for (const ResourceClaim* holder : view_.Holders(*newcomer.allocation)) {
    const auto recent = recent_.find(holder->ref.Path());
    if (recent == recent_.end()) continue;
    const DeviceId* device = view_.FindRival(holder->ref, *holder->allocation).second;
    if (device == nullptr) continue;
    for (const ObjectRef& pod : recent->second.pods) answers_.device_conflict(pod, *device, newcomer.ref);
    recent_.erase(recent);
    return;
  }
}

// The delay lets the engine reuse such an allocation first, if its pod can still go there.
void ClaimStep::SweepSoon() {
  if (!sweep_.pending()) sweep_.Start(3s, [this] { Sweep(); });
}

void ClaimStep::Sweep() {
  const SteadyClock::time_point now = SteadyClock::now();
  std::erase_if(recent_, [&](const auto& entry) { return entry.second.until < now; });
  if (!recent_.empty() || releases_ > 0) SweepSoon();
  if (releases_ > 0) return;
  for (const auto& [claim, pod] : view_.ClaimsOfWaitingPods()) {
    if (binding_.contains(pod.uid)) continue;
    ++releases_;
    writer_.Release(claim, pod, [this, path = claim.Path()](const ClaimWriter::Result& result) {
      --releases_;
      if (result.failure.empty()) return;
      spdlog::warn("could not release resource claim {}: {}", path, result.failure);
      SweepSoon();
    });
  }
}

}  // namespace muster
