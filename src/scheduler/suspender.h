#pragma once

#include <functional>
#include <list>
#include <string>

#include "model/decision.h"
#include "scheduler/write_channel.h"

namespace muster {

// Stops pods by suspending their job. The job's controller deletes them without asking any disruption budget, so each
// pod's eviction is first tried as a dry run. Then the pods are marked, and last the job is suspended.
class Suspender {
 public:
  // Called once for each Start, later, from the loop. `changed`: by this attempt.
  using Ended = std::function<void(const Suspend& suspend, SuspensionOutcome outcome, bool changed)>;

  Suspender(const WriteAccess& access, Ended ended) : ended_(std::move(ended)), channel_(access, /*urgent=*/false) {}

  void Start(Suspend suspend);
  bool idle() const { return jobs_.empty(); }

 private:
  struct Job {
    Suspend suspend;
    size_t unanswered = 0;
    SuspensionOutcome outcome = SuspensionOutcome::kAccepted;  // So far.
    int conflicts = 0;
  };
  using JobRef = std::list<Job>::iterator;

  void MarkPods(JobRef job);
  void PatchJob(JobRef job);
  void Finish(JobRef job, SuspensionOutcome outcome, bool changed = false);

  const Ended ended_;
  std::list<Job> jobs_;
  WriteChannel channel_;
};

}  // namespace muster
