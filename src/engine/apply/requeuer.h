#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/apply/pending_eviction.h"
#include "engine/gangs/cluster.h"

namespace muster {

// Stops a whole job by suspending it, and resumes it once its pods have gone. The job's own label says that it is to be
// resumed, so a new leader takes over wherever the last one was.
class Requeuer {
 public:
  Requeuer(Cluster& cluster, std::vector<Decision>& decisions) : cluster_(cluster), decisions_(decisions) {}

  // Requires: the job exists, and the batch is not empty.
  void Begin(GroupRecord& job, EvictionBatch batch);
  void Answered(const ObjectRef& job, SuspensionOutcome outcome);

  struct Fallout {
    EvictionBatch refused;      // By a disruption budget.
    EvictionBatch unsuspended;  // Their job could not be suspended.
    EvictionBatch lingering;    // It was, but its controller does not delete them.
  };
  [[nodiscard]] Fallout Tick();
  Time NextWake() const;

 private:
  struct Requeue {
    enum class Step : uint8_t { kSent, kUnanswered, kDraining, kResumed };

    ObjectRef job;
    int count = 0;          // As Suspend::requeues.
    EvictionBatch running;  // The pods that are not terminating yet.
    std::vector<ObjectRef> pods;
    Step step = Step::kSent;
    Time due = kNever;
  };

  void Send(Requeue& requeue);
  void TakeOver(GroupRecord& job);
  // False once nothing is left to do.
  bool Advance(Requeue& requeue);
  bool Drain(Requeue& requeue);
  bool HasGone(const ObjectRef& pod) const;
  // Null if it is gone, or another object has its name.
  GroupRecord* Find(const ObjectRef& job) const;
  void SetStopping(const ObjectRef& job, bool stopping);

  Cluster& cluster_;
  std::vector<Decision>& decisions_;
  std::map<std::string, Requeue> requeues_;  // By the job's key and UID.
  Fallout fallout_;
};

}  // namespace muster
