#include "health/monitor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "health/faults.h"
#include "health/statistics.h"

namespace muster {
namespace {

constexpr double kMostOfWindow = 0.6;
constexpr double kPartOfWindow = 0.3;
constexpr int kMostDoublings = 7;
constexpr Duration kRelapseMemory = std::chrono::hours(24);
constexpr double kSlowBurnIn = 0.8;
constexpr size_t kMostClearedJobs = 8;

Finding ThrottledFinding(const Throttling& throttling, const GpuSample& latest, const std::string& how_long) {
  std::vector<std::string_view> reasons;
  if ((throttling.events & clock_event::kSoftwareThermal) != 0) reasons.emplace_back("software thermal slowdown");
  if ((throttling.events & clock_event::kHardwareThermal) != 0) reasons.emplace_back("hardware thermal slowdown");
  if ((throttling.events & clock_event::kPowerBrake) != 0) reasons.emplace_back("the power brake");
  if (reasons.empty()) reasons.emplace_back("hardware slowdown");
  std::string evidence = fmt::format("throttled by {} {}", fmt::join(reasons, " and "), how_long);
  if (latest.temperature) evidence += fmt::format(", at {:.0f} C", *latest.temperature);
  if (latest.clock) evidence += fmt::format(", clock {:.0f} MHz", *latest.clock);
  return {kThrottledCause, evidence};
}

std::optional<Finding> FindThrottling(const SampleHistory& history, Time now, Duration window, double share) {
  Throttling throttling = history.ThrottlingIn(now - window, now);
  if (!history.latest().throttled() || throttling.samples < 2 || throttling.time < window * share) return std::nullopt;
  return ThrottledFinding(
      throttling, history.latest(),
      fmt::format("for {}% of the last {}", throttling.time * 100 / window, FormatDuration(window)));
}

}  // namespace

HealthMonitor::HealthMonitor(const HealthPolicy& policy) : policy_(policy) {
  policy_.throttle_window = std::max(policy.throttle_window, 3 * policy.interval);
}

HealthMonitor::Tracked& HealthMonitor::Track(const std::string& uuid) {
  Duration max_gap = std::max(3 * policy_.interval, policy_.throttle_window / 2);
  return gpus_.try_emplace(uuid, Tracked{.history = SampleHistory(3 * trend_step(), max_gap)}).first->second;
}

void HealthMonitor::Restore(const std::string& uuid, const HealthRecord& record) {
  Tracked& gpu = Track(uuid);
  gpu.record = record;
  gpu.absences = record.finding.cause == kLostCause ? 1 : 0;
  gpu.link_in_doubt = record.finding.cause == kLinkCause;
  gpu.passing_doubt = policy_.single_sample;  // No clean period could ever end it.
  if (record.finding.cause != kUntestedCause) return;
  if (policy_.burn_in) gpu.held_since = record.since;
  if (record.slow_job.empty()) return Enter(record.since, gpu, GpuHealth::kHealthy, {});
  gpu.record.finding = {kSlowJobCause, "a job's throughput fell on it"};
}

void HealthMonitor::Observe(Time now, std::span<const GpuSample> samples) {
  // All samples go in before any is judged, because GPUs are compared with each other.
  for (auto& [uuid, gpu] : gpus_) gpu.trend.reset();
  std::vector<std::pair<Tracked*, Coverage>> observed;
  for (const GpuSample& sample : samples) {
    Tracked& gpu = Track(sample.uuid);
    if (gpu.record.since == Time{}) Meet(now, gpu, sample);
    if (sample.repeat && !gpu.history.empty()) {
      gpu.history.Repeat(now);
      if (auto broken = FindBreakage(sample.NewXids(), gpu.record.baseline)) Quarantine(now, gpu, *broken);
      continue;
    }
    gpu.absences = sample.lost ? gpu.absences + 1 : 0;
    observed.emplace_back(&gpu, gpu.history.Add(now, sample));
    gpu.trend = TrendOf(gpu.history, now, trend_step());
  }
  for (auto [gpu, covers] : observed) {
    Judge(now, *gpu, covers);
    gpu->vouched = false;
  }
}

// The last XID of a GPU that was never seen before may be months old.
void HealthMonitor::Meet(Time now, Tracked& gpu, const GpuSample& sample) {
  gpu.record.since = now;
  gpu.old_xid = FindBreakage({.last_xid = sample.last_xid}, gpu.record.baseline);
  if (!gpu.old_xid) return;
  gpu.old_xid->evidence += ", at some time before the agent started";
  gpu.record.baseline.last_xid = *sample.last_xid;
  Suspect(now, gpu, *gpu.old_xid);
}

void HealthMonitor::Judge(Time now, Tracked& gpu, Coverage covers) {
  const GpuSample& sample = gpu.history.latest();
  std::optional<Finding> fault = FindFault(now, gpu, covers);
  std::optional<Finding> doubt = FindDoubtfulXid(sample, gpu.record.baseline);
  RaiseBaseline(gpu.record.baseline, sample);
  if (fault) return Quarantine(now, gpu, *fault);
  if (doubt) return Suspect(now, gpu, *doubt);
  if (std::optional<Finding> warning = FindWarning(now, gpu, covers)) return Suspect(now, gpu, *warning);

  Throttling throttling = gpu.history.ThrottlingIn(now - policy_.throttle_window, now);
  if (!sample.throttled()) return Recover(now, gpu, covers);
  if (throttling.samples > 1) gpu.clean = {};  // Hardware slowdown can flicker as clocks change.
  if (throttling.samples == throttling.of_samples && gpu.record.health == GpuHealth::kHealthy) {
    Enter(now, gpu, GpuHealth::kSuspect, ThrottledFinding(throttling, sample, "when first sampled"));
    gpu.passing_doubt = true;
  }
}

std::optional<Finding> HealthMonitor::FindFault(Time now, Tracked& gpu, Coverage covers) const {
  GpuSample sample = gpu.history.latest();
  if (std::optional<Finding> broken = FindBreakage(sample, gpu.record.baseline)) return broken;
  if (std::optional<Finding> broken = ConfirmOldXid(gpu, covers)) return broken;

  // A lost GPU takes its neighbours' links to it along, through no fault of theirs.
  if (std::ranges::any_of(gpus_, [](const auto& other) { return other.second.absences > 0; })) sample.nvlinks.reset();
  std::optional<Finding> narrowed = FindNarrowedLink(sample, gpu.record.baseline);
  gpu.narrow_links = narrowed ? gpu.narrow_links + 1 : 0;
  if (ShowsWholeLinks(sample, gpu.record.baseline)) gpu.link_in_doubt = false;
  if (gpu.narrow_links >= confirmations()) {
    gpu.link_in_doubt = true;
    return narrowed;
  }

  return FindThrottling(gpu.history, now, policy_.throttle_window, kMostOfWindow);
}

std::optional<Finding> HealthMonitor::ConfirmOldXid(Tracked& gpu, Coverage covers) const {
  const std::optional<double> utilization = gpu.history.latest().utilization;
  if (utilization > 0) gpu.old_xid.reset();
  if (!gpu.old_xid) return std::nullopt;
  if (utilization) gpu.idle = covers.Extend(gpu.idle);
  if (!policy_.single_sample && gpu.idle < policy_.throttle_window) return std::nullopt;
  return std::exchange(gpu.old_xid, std::nullopt);
}

std::optional<Finding> HealthMonitor::FindWarning(Time now, Tracked& gpu, Coverage covers) const {
  // A pause in the load bends the forecast while it passes through one spell, so the forecast has to outlast a spell.
  std::optional<Finding> hot = gpu.trend ? FindOverheating(*gpu.trend, trend_step()) : std::nullopt;
  gpu.overheating = hot ? covers.Extend(gpu.overheating) : Duration{};
  if (auto throttled = FindThrottling(gpu.history, now, policy_.throttle_window, kPartOfWindow)) return throttled;
  if (!gpu.trend) return std::nullopt;
  if (gpu.overheating >= trend_step()) return hot;
  std::vector<LoadedSpell> same_model;
  for (const auto& [uuid, other] : gpus_) {
    if (&other != &gpu && other.trend && other.history.latest().model == gpu.history.latest().model) {
      same_model.push_back(other.trend->back());
    }
  }
  return FindOutlier(gpu.trend->back(), same_model);
}

void HealthMonitor::Recover(Time now, Tracked& gpu, Coverage covers) const {
  const GpuSample& sample = gpu.history.latest();
  HealthRecord& record = gpu.record;
  if (record.health == GpuHealth::kHealthy) {
    if (now - record.since <= kRelapseMemory) return;
    record.quarantines = 0;
    record.cleared_of.clear();
    return;
  }
  if (LacksSensorFor(record.finding.cause, sample) || gpu.narrow_links > 0) return;
  gpu.clean = AwaitsTrial(gpu) && !gpu.vouched ? Duration{} : covers.Extend(gpu.clean);
  bool waited = gpu.clean >= CleanPeriodOf(record);
  if (record.health == GpuHealth::kSuspect ? waited || (gpu.passing_doubt && !AwaitsTrial(gpu))
                                           : waited && !policy_.burn_in && !gpu.link_in_doubt) {
    if (!gpu.vouched) Acquit(gpu);
    Enter(now, gpu, GpuHealth::kHealthy, {});
  }
}

// A GPU that reports no utilisation is never known to be idle, and so is never tested.
bool HealthMonitor::AwaitsTrial(const Tracked& gpu) const {
  const HealthRecord& record = gpu.record;
  return policy_.burn_in && record.health == GpuHealth::kSuspect &&
         (!record.slow_job.empty() || record.finding.cause == kSlowJobCause) && !gpu.untestable &&
         !gpu.history.empty() && gpu.history.latest().utilization;
}

void HealthMonitor::Acquit(Tracked& gpu) {
  std::vector<std::string>& jobs = gpu.record.cleared_of;
  if (!gpu.record.slow_job.empty()) jobs.push_back(std::exchange(gpu.record.slow_job, {}));
  if (jobs.size() > kMostClearedJobs) jobs.erase(jobs.begin());
}

Duration HealthMonitor::CleanPeriodOf(const HealthRecord& record) const {
  if (record.health != GpuHealth::kQuarantined) return policy_.clean_period;
  return policy_.clean_period * (1 << std::clamp(record.quarantines - 1, 0, kMostDoublings));
}

void HealthMonitor::ObserveAbsent(Time now, const std::string& uuid) {
  Tracked& gpu = Track(uuid);
  if (++gpu.absences >= confirmations()) {
    Quarantine(now, gpu, {kLostCause, "lost: the node no longer lists it"});
  }
}

void HealthMonitor::Accuse(Time now, const std::string& uuid, const std::string& job, const Finding& finding) {
  auto found = gpus_.find(uuid);
  if (found == gpus_.end() || std::ranges::count(found->second.record.cleared_of, job) > 0) return;
  Tracked& gpu = found->second;
  Suspect(now, gpu, finding);
  if (gpu.record.health != GpuHealth::kSuspect || !gpu.record.slow_job.empty()) return;
  gpu.record.slow_job = job;
  gpu.untestable = false;
}

void HealthMonitor::Vouch(const std::string& uuid) {
  if (auto found = gpus_.find(uuid); found != gpus_.end()) found->second.vouched = true;
}

GpuLoad HealthMonitor::LoadOf(Time now, const std::string& uuid) const {
  auto found = gpus_.find(uuid);
  return found == gpus_.end() ? GpuLoad{} : found->second.history.MeanLoadIn(now - policy_.throttle_window, now);
}

void HealthMonitor::HoldUntilTested(Time now, const std::string& uuid) {
  Tracked& gpu = Track(uuid);
  if (gpu.record.health == GpuHealth::kQuarantined || gpu.record.baseline.burn_in_boot == policy_.boot) return;
  if (!gpu.held_since) gpu.held_since = now;
}

void HealthMonitor::LiftHold(Time now, const std::string& uuid) { EndHold(now, Track(uuid)); }

void HealthMonitor::EndHold(Time now, Tracked& gpu) {
  if (std::exchange(gpu.held_since, std::nullopt)) gpu.record.since = now;
}

std::map<std::string, Time> HealthMonitor::Holds() const {
  std::map<std::string, Time> holds;
  for (const auto& [uuid, gpu] : gpus_) {
    if (gpu.held_since) holds[uuid] = *gpu.held_since;
  }
  return holds;
}

HealthRecord HealthMonitor::Verdict(const std::string& uuid) const {
  const Tracked& gpu = gpus_.at(uuid);
  HealthRecord verdict = gpu.record;
  if (!gpu.held_since) return verdict;
  verdict.health = GpuHealth::kSuspect;
  verdict.finding = {kUntestedCause, "it has yet to pass its burn-in at start-up"};
  verdict.since = *gpu.held_since;
  return verdict;
}

bool HealthMonitor::AwaitsBurnIn(const std::string& uuid) const {
  const Tracked& gpu = gpus_.at(uuid);
  if (gpu.record.health != GpuHealth::kQuarantined) return AwaitsTrial(gpu);
  return policy_.burn_in && gpu.clean >= CleanPeriodOf(gpu.record);
}

void HealthMonitor::FinishBurnIns(Time now, const std::map<std::string, BurnInResult>& results) {
  for (const auto& [uuid, result] : results) {
    if (!gpus_.contains(uuid)) continue;  // Forgotten meanwhile.
    double& best = Track(uuid).record.baseline.burn_in_throughput;
    if (result.outcome == BurnInResult::Outcome::kFinished) best = std::max(best, result.throughput.value_or(0));
  }
  for (const auto& [uuid, result] : results) {
    if (!gpus_.contains(uuid)) continue;
    Tracked& gpu = Track(uuid);
    bool quarantined = gpu.record.health == GpuHealth::kQuarantined;
    if (std::optional<Finding> fault = FindBurnInFault(now, gpu, result)) {
      if (quarantined) ++gpu.record.quarantines;
      Quarantine(now, gpu, *fault);
      gpu.record.finding = *fault;
    } else if (!result.conclusive() || gpu.link_in_doubt) {
      gpu.clean = {};
      gpu.untestable = result.outcome != BurnInResult::Outcome::kAbandoned;
    } else {
      PassBurnIn(now, gpu);
    }
    EndHold(now, gpu);
  }
}

// A suspicion that the sensors raised is left to them: so short a load does not disprove it.
void HealthMonitor::PassBurnIn(Time now, Tracked& gpu) const {
  HealthRecord& record = gpu.record;
  record.baseline.burn_in_boot = policy_.boot;
  Acquit(gpu);
  if (record.health == GpuHealth::kQuarantined ? gpu.clean >= CleanPeriodOf(record)
                                               : record.finding.cause == kSlowJobCause) {
    Enter(now, gpu, GpuHealth::kHealthy, {});
  }
}

std::optional<Finding> HealthMonitor::FindBurnInFault(Time now, const Tracked& gpu, const BurnInResult& result) const {
  auto failed = [](const std::string& why) { return Finding{"BurnInFailed", "failed its burn-in: " + why}; };
  if (result.outcome == BurnInResult::Outcome::kFailed) return failed(result.detail);
  if (!result.conclusive() || gpu.history.empty()) return std::nullopt;

  // A weak cooler shows only late in so short a load.
  Throttling throttling = gpu.history.ThrottlingIn(result.started, now);
  if (throttling.samples >= 2 && throttling.samples >= throttling.of_samples * kPartOfWindow) {
    std::string how_long = fmt::format("in {} of {} samples", throttling.samples, throttling.of_samples);
    return failed(ThrottledFinding(throttling, {}, how_long).evidence);
  }
  if (!result.throughput) return std::nullopt;
  std::vector<double> like;
  for (const auto& [uuid, other] : gpus_) {
    double best = other.record.baseline.burn_in_throughput;
    if (&other != &gpu && best > 0 && !other.history.empty() &&
        other.history.latest().model == gpu.history.latest().model) {
      like.push_back(best);
    }
  }
  double expected = std::max(gpu.record.baseline.burn_in_throughput, like.empty() ? 0 : Median(like));
  if (*result.throughput >= expected * kSlowBurnIn) return std::nullopt;
  return failed(
      fmt::format("throughput {:.6g}, where it or like GPUs have reached {:.6g}", *result.throughput, expected));
}

void HealthMonitor::Release(Time now, const std::string& uuid) {
  Tracked& gpu = Track(uuid);
  gpu.record.baseline = {.last_xid = gpu.record.baseline.last_xid, .burn_in_boot = gpu.record.baseline.burn_in_boot};
  if (!gpu.history.empty()) gpu.record.baseline.forgiven_errors = gpu.history.latest().uncorrectable_errors.value_or(0);
  gpu.record.quarantines = 0;
  gpu.held_since.reset();
  gpu.history.Clear();
  gpu.trend.reset();
  gpu.old_xid.reset();
  gpu.link_in_doubt = false;
  Enter(now, gpu, GpuHealth::kHealthy, {});
}

void HealthMonitor::Forget(const std::string& uuid) {
  gpus_.erase(uuid);
  for (auto& [other, gpu] : gpus_) gpu.record.baseline.nvlinks = 0;
}

// The first evidence stands while the verdict does, so that the record is not rewritten with every sample.
void HealthMonitor::Quarantine(Time now, Tracked& gpu, const Finding& finding) {
  gpu.clean = {};
  if (gpu.record.health != GpuHealth::kQuarantined) {
    ++gpu.record.quarantines;
    gpu.held_since.reset();
    Enter(now, gpu, GpuHealth::kQuarantined, finding);
  } else if ((finding.cause == kLostCause) != (gpu.record.finding.cause == kLostCause) ||
             (gpu.record.finding.cause == kThrottledCause && finding.cause != kThrottledCause)) {
    gpu.record.finding = finding;
  }
}

void HealthMonitor::Suspect(Time now, Tracked& gpu, const Finding& finding) {
  gpu.clean = {};
  if (gpu.record.health == GpuHealth::kHealthy || (gpu.record.health == GpuHealth::kSuspect && gpu.passing_doubt)) {
    Enter(now, gpu, GpuHealth::kSuspect, finding);
  }
}

void HealthMonitor::Enter(Time now, Tracked& gpu, GpuHealth health, const Finding& finding) {
  gpu.record.health = health;
  gpu.record.finding = finding;
  gpu.record.since = now;
  if (health != GpuHealth::kSuspect) gpu.record.slow_job.clear();
  gpu.clean = {};
  gpu.passing_doubt = false;
}

}  // namespace muster
