#pragma once

#include <optional>
#include <vector>

#include "engine/base/reason.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/gangs/member.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/victims.h"
#include "engine/policies/plan.h"
#include "engine/policies/preempt/prices.h"

namespace muster {

// Makes room for a gang by its priority or by its queue's guarantee, if the whole request then fits. This is also the
// one way in which a hold is displaced.
class Preemption {
 public:
  explicit Preemption(Cluster& cluster) : cluster_(cluster), floors_(cluster.ledger) {}

  // Evictions, and a hold on what they free. If there is no such plan, adds to `reason` what could change that.
  std::optional<Plan> MakeRoom(Gang& gang, const GangRequest& request, Reason& reason,
                               VictimProgress* progress = nullptr);
  // The same for a spare member and as many more like it as there are victims for. They share one hold, so that their
  // victims drain together.
  std::optional<Plan> MakeRoomForSpares(Gang& gang, std::vector<Member*> first, Reason& reason);
  // Whether the gang's hold will serve the request once the pods that are leaving have left.
  bool AwaitsVictims(Gang& gang, const GangRequest& request);

 private:
  bool FitsAtHintsAfterDrain(Gang& gang, const GangRequest& request, Transaction& txn);

  Cluster& cluster_;
  VictimFloors floors_;
};

// The spare members that the gang's hold is for, or with no hold those that were nominated.
std::vector<Member*> SparesThatPreempted(const Cluster& cluster, const Gang& gang);

}  // namespace muster
