#pragma once

#include <algorithm>
#include <vector>

#include "engine/apply/binder.h"
#include "engine/apply/evictor.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/ledger/holds.h"
#include "engine/policies/plan.h"
#include "model/decision.h"
#include "model/time.h"

namespace muster {

// The only writer. It carries out the policies' plans, takes the API server's answers, and ends holds that run out.
class Applier {
 public:
  explicit Applier(Cluster& cluster) : cluster_(cluster), binder_(cluster, decisions_), evictor_(cluster, decisions_) {}

  // Holds first, then evictions and binds. False, with nothing changed, if the evictions are not permitted.
  bool Apply(Plan plan);
  // Lets a PodGroup into its queue.
  void Admit(Gang& gang) { gang.admitted_at = std::min(gang.admitted_at, cluster_.now); }
  // After each Sync: sends binds again that are due, and has the gang's hold follow its queue and priority.
  void Follow(Gang& gang);
  // After the queues were rebuilt.
  void QueuesChanged();
  // Ends the holds that have run out, and tries failed evictions again. Requires: no gang awaits a Sync.
  void Tick();
  Time NextWake() const;

  Binder& binder() { return binder_; }
  const Binder& binder() const { return binder_; }
  Evictor& evictor() { return evictor_; }
  std::vector<Decision>& decisions() { return decisions_; }

 private:
  void Begin(Hold hold);
  void End(Hold& hold);
  void Displace(Hold& hold, const Plan& plan);
  void Expire(Hold& hold);
  bool Prolong(Hold& hold);
  void TouchSlowLeavers(const Hold& hold);
  void TouchOwner(HoldOwner& owner);
  void BeginMigrations(const Plan& plan);

  Cluster& cluster_;
  std::vector<Decision> decisions_;
  Binder binder_;
  Evictor evictor_;
};

}  // namespace muster
