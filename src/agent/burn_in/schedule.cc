#include "agent/burn_in/schedule.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace muster {

BurnInSchedule::BurnInSchedule(std::vector<std::string> command, Duration duration, const HealthPolicy& policy)
    : burn_ins_(std::move(command), duration),
      patience_(policy.throttle_window + duration),
      longest_hold_(patience_ + duration + kBurnInGrace),
      single_sample_(policy.single_sample) {}

void BurnInSchedule::Tend(Time now, const std::map<std::string, GpuUse>& uses, HealthMonitor& monitor) {
  Start(now, uses, monitor);
  Collect(now, monitor);
  LiftHolds(now, uses, monitor);
}

void BurnInSchedule::Start(Time now, const std::map<std::string, GpuUse>& uses, HealthMonitor& monitor) {
  const bool may_start = burn_ins_.empty();
  for (const auto& [uuid, use] : uses) {
    const auto [first_by, is_new] = first_by_.try_emplace(uuid, now + patience_);
    if (is_new && (use == GpuUse::kIdle || use == GpuUse::kUnsettled)) monitor.HoldUntilTested(now, uuid);
    if (monitor.record(uuid).health == GpuHealth::kQuarantined) first_by->second = {};
    if (use == GpuUse::kTaken && burn_ins_.Has(uuid)) {
      burn_ins_.Abandon(uuid, "the GPU was given to a pod or cordoned");
    }
    if (!may_start || use != GpuUse::kIdle || !(now <= first_by->second || monitor.AwaitsBurnIn(uuid))) continue;
    spdlog::info("{} starts a burn-in", uuid);
    burn_ins_.Start(now, uuid);
    first_by->second = {};
  }
}

void BurnInSchedule::Collect(Time now, HealthMonitor& monitor) {
  const std::map<std::string, BurnInResult> results = burn_ins_.Collect(now);
  for (const auto& [uuid, result] : results) {
    spdlog::info("the burn-in of {} {}: {}", uuid, result.conclusive() ? "ended" : "proved nothing", result.detail);
  }
  monitor.FinishBurnIns(now, results);
}

// A hold's start is published, so these limits also bind an agent that keeps dying in mid-test.
void BurnInSchedule::LiftHolds(Time now, const std::map<std::string, GpuUse>& uses, HealthMonitor& monitor) const {
  for (const auto& [uuid, since] : monitor.Holds()) {
    const auto found = uses.find(uuid);
    const GpuUse use = found == uses.end() ? GpuUse::kUnsettled : found->second;
    const bool may_yet_start =
        (use == GpuUse::kIdle || use == GpuUse::kUnsettled) && now - since <= patience_ && !single_sample_;
    const bool under_test = burn_ins_.Has(uuid) && use != GpuUse::kTaken && now - since <= longest_hold_;
    if (may_yet_start || under_test) continue;
    spdlog::warn("{} goes into use without having passed a burn-in", uuid);
    monitor.LiftHold(now, uuid);
  }
}

}  // namespace muster
