#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/member.h"
#include "engine/ledger/holds.h"
#include "engine/policies/plan.h"
#include "model/decision.h"
#include "model/object_ref.h"
#include "model/time.h"

namespace muster {

// The one way to evict, whatever the cause. It sends a permitted plan's evictions, and follows each until it has been
// accepted or is given up.
class Evictor {
 public:
  Evictor(Cluster& cluster, std::vector<Decision>& decisions) : cluster_(cluster), decisions_(decisions) {}

  // `beneficiary` is a waiting pod of the gang that they are for.
  void Evict(const Plan& plan, const std::optional<ObjectRef>& beneficiary);
  void Answered(const ObjectRef& pod, EvictionOutcome outcome);
  // Tries failed evictions again, or gives them up. Returns the holds that can then no longer be met.
  [[nodiscard]] std::vector<Hold*> Retry();
  Time NextWake() const { return retry_at_; }

 private:
  struct Pending {
    muster::Evict evict;
    std::optional<ObjectRef> beneficiary;
    bool refused = false;
  };

  void Send(Member& member, Pending pending);
  Hold* GiveUp(Member& member, const Pending& pending);

  Cluster& cluster_;
  std::vector<Decision>& decisions_;
  std::map<std::string, Pending> pending_;  // Not yet accepted, by the pod's UID.
  Time retry_at_ = kNever;
};

}  // namespace muster
