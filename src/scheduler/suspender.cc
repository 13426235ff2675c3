#include "scheduler/suspender.h"

#include <spdlog/spdlog.h>

#include "scheduler/pod_writer.h"
#include "scheduler/wall_clock.h"

namespace muster {

void Suspender::Start(Suspend suspend) {
  const auto job = jobs_.insert(jobs_.end(), {.suspend = std::move(suspend)});
  job->unanswered = job->suspend.pods.size();
  for (const Evict& evict : job->suspend.pods) {
    const auto answered = [this, job](const ApiResponse& response) {
      if (RefusedByBudget(response)) {
        job->outcome = SuspensionOutcome::kRefused;
      } else if (response.transient() && job->outcome == SuspensionOutcome::kAccepted) {
        job->outcome = SuspensionOutcome::kUnknown;
      }
      if (--job->unanswered > 0) return;
      job->outcome == SuspensionOutcome::kAccepted ? MarkPods(job) : Finish(job, job->outcome);
    };
    channel_.Send(EvictionWrite(evict, /*dry_run=*/true), answered, /*retry_throttled=*/false);
  }
}

// A pod that cannot be marked is no reason to leave its job running.
void Suspender::MarkPods(JobRef job) {
  constexpr int kMostRounds = 3;
  job->unanswered = job->suspend.pods.size();
  ++job->conflicts;
  for (const Evict& evict : job->suspend.pods) {
    channel_.Amend(DisruptionMarkFor(evict, WallTime()), [this, job](const Amended& result) {
      if (result.retryable()) job->outcome = SuspensionOutcome::kUnknown;
      if (--job->unanswered > 0) return;
      const bool again = std::exchange(job->outcome, SuspensionOutcome::kAccepted) != SuspensionOutcome::kAccepted;
      again && job->conflicts < kMostRounds ? MarkPods(job) : PatchJob(job);
    });
  }
}

void Suspender::PatchJob(JobRef job) {
  constexpr int kMostConflicts = 10;
  channel_.Amend(AmendmentFor(job->suspend, WallTime()), [this, job](const Amended& result) {
    if (result.failure && result.failure->status == 409 && ++job->conflicts < kMostConflicts) return PatchJob(job);
    if (result.retryable()) return Finish(job, SuspensionOutcome::kUnknown);
    if (!result.failure && result.change.need != Change::Need::kImpossible)
      return Finish(job, SuspensionOutcome::kAccepted, result.change.need == Change::Need::kPatch);
    spdlog::warn("could not suspend {} {}, so its pods are evicted: {}", job->suspend.job.kind, job->suspend.job.Path(),
                 result.failure ? result.failure->Message() : result.change.why);
    Finish(job, SuspensionOutcome::kImpossible);
  });
}

void Suspender::Finish(JobRef job, SuspensionOutcome outcome, bool changed) {
  ended_(job->suspend, outcome, changed);
  jobs_.erase(job);
}

}  // namespace muster
