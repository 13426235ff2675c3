#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/apply/announcer.h"
#include "engine/apply/requeuer.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/member.h"
#include "engine/ledger/holds.h"
#include "engine/policies/plan.h"
#include "model/decision.h"
#include "model/object_ref.h"
#include "model/time.h"

namespace muster {

// The one way to stop pods, whatever the cause. It gives notice to those that ask for it, and then suspends their job
// or, where that cannot be done, evicts them. It follows each until it is on its way out or is given up.
class Evictor {
 public:
  Evictor(Cluster& cluster, std::vector<Decision>& decisions)
      : cluster_(cluster), decisions_(decisions), announcer_(cluster, decisions), requeuer_(cluster, decisions) {}

  // `beneficiary` is a waiting pod of the gang that they are for.
  void Evict(const Plan& plan, const std::optional<ObjectRef>& beneficiary);
  void Answered(const ObjectRef& pod, EvictionOutcome outcome);
  void Answered(const ObjectRef& job, SuspensionOutcome outcome) { requeuer_.Answered(job, outcome); }

  // After each Sync: holds terminating pods that others wait for to their queue's cap on grace.
  void Follow(Gang& gang);

  // Takes each stop its next step, or gives it up. Returns the holds that can then no longer be met.
  [[nodiscard]] std::vector<Hold*> Tick();
  Time NextWake() const { return std::min({retry_at_, announcer_.NextWake(), requeuer_.NextWake()}); }

 private:
  void Begin(EvictionBatch batch, Time gone_by);
  void Stop(EvictionBatch batch);
  void EvictEach(EvictionBatch batch, std::string_view why_not_suspended);
  void Send(Member& member, PendingEviction pending);
  void Retry(std::vector<Hold*>& unmet);
  void Refuse(const PendingEviction& pending, std::vector<Hold*>& unmet);
  void GiveUp(Member& member);
  // Null if it needs no more stopping.
  Member* StillRunning(const PendingEviction& pending);

  Cluster& cluster_;
  std::vector<Decision>& decisions_;
  Announcer announcer_;
  Requeuer requeuer_;
  std::map<std::string, PendingEviction> pending_;  // Sent and not yet accepted, by the pod's UID.
  Time retry_at_ = kNever;
};

}  // namespace muster
