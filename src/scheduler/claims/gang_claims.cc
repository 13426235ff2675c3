#include "scheduler/claims/gang_claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

namespace muster {
namespace {

using namespace std::chrono_literals;

// For the controller manager to clear the claim of a pod that has gone.
constexpr auto kReleaseWait = 10s;
constexpr auto kWatchWait = 30s;
// For the write of a scheduler that chose the same device before it could see ours.
constexpr auto kRivalWait = 500ms;

}  // namespace

GangClaims::GangClaims(std::vector<Bind> binds, EventLoop& loop, const ClaimView& view, ClaimWriter& writer,
                       const Handlers& handlers)
    : binds_(std::move(binds)), view_(view), writer_(writer), handlers_(handlers), timer_(loop) {
  std::map<std::string, Claim> by_path;
  for (const Bind& bind : binds_) {
    for (const ClaimGrant& grant : bind.grants.claims) {
      Claim& claim = by_path.try_emplace(grant.claim.Path(), Claim{grant}).first->second;
      claim.pods.push_back(bind.pod);
      claim.grant.of_pod_group &= grant.of_pod_group;
    }
  }
  for (auto& [path, claim] : by_path) claims_.push_back(std::move(claim));
  Enter(Stage::kAwaitingRelease, kReleaseWait);
}

void GangClaims::Enter(Stage stage, SteadyClock::duration limit) {
  stage_ = stage;
  deadline_ = SteadyClock::now() + limit;
  Poke();
}

void GangClaims::Poke() {
  if (stage_ != Stage::kBusy) timer_.Start(0s, [this] { Look(); });
}

void GangClaims::Look() {
  const SteadyClock::duration left = deadline_ - SteadyClock::now();
  const bool late = left <= 0s;
  std::string conflict = Conflict();
  if (!conflict.empty() && (late || stage_ != Stage::kAwaitingRelease)) return Yield(std::move(conflict));
  if (stage_ == Stage::kAwaitingRelease && conflict.empty()) {
    stage_ = Stage::kBusy;
    return handlers_.wants_turn(*this);
  }
  if (stage_ == Stage::kAwaitingWatch && Shown()) {
    return Enter(Stage::kAwaitingRivals, view_.rivals_at_work() ? kRivalWait : 0ms);
  }
  if (!late) return timer_.Start(left, [this] { Look(); });
  if (!Shown()) return Yield("the watch of resource claims does not show the pod's reservation");
  handlers_.ended(*this, {});
}

void GangClaims::Write() {
  unanswered_ = claims_.size();
  for (const Claim& claim : claims_) {
    writer_.Reserve(claim.grant, claim.pods, [this, &claim](const ClaimWriter::Result& result) {
      // A definite failure outweighs one that might pass.
      if (!result.failure.empty() && (result_.failure.empty() || result_.transient)) {
        result_ = {fmt::format("cannot reserve resource claim {}: {}", claim.grant.claim.name, result.failure),
                   result.transient};
      }
      if (--unanswered_ == 0) WritesEnded();
    });
  }
}

void GangClaims::WritesEnded() {
  handlers_.turn_over();
  if (result_.failure.empty()) return Enter(Stage::kAwaitingWatch, kWatchWait);
  if (!result_.transient) return Yield(result_.failure);
  // The pause paces the engine's next attempt.
  timer_.Start(1s, [this] { handlers_.ended(*this, result_); });
}

bool GangClaims::Shown() const {
  return std::ranges::all_of(claims_, [&](const Claim& claim) {
    const ResourceClaim* shown = view_.Find(claim.grant.claim);
    if (shown == nullptr) return false;
    if (claim.grant.of_pod_group && shown->reserved_for_its_group()) return true;
    return std::ranges::all_of(
        claim.pods, [&](const ObjectRef& pod) { return std::ranges::count(shown->reserved_for, pod.uid) > 0; });
  });
}

std::string GangClaims::Conflict() const {
  for (const Claim& claim : claims_) {
    const auto [rival, device] = view_.FindRival(claim.grant.claim, claim.grant.allocation);
    if (rival != nullptr) return fmt::format("device {} is allocated to claim {}", device->Key(), rival->ref.Path());
  }
  return {};
}

// A release that fails is left to the next sweep.
void GangClaims::Yield(std::string why) {
  stage_ = Stage::kBusy;
  result_ = {std::move(why)};
  for (const Claim& claim : claims_) {
    for (const ObjectRef& pod : claim.pods) {
      ++unanswered_;
      writer_.Release(claim.grant.claim, pod, [this](const ClaimWriter::Result& /*result*/) {
        if (--unanswered_ == 0) handlers_.ended(*this, result_);
      });
    }
  }
}

}  // namespace muster
