#pragma once

#include <cstdint>
#include <optional>

#include "engine/base/reason.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"
#include "engine/quota/quota.h"

namespace muster {

// How the cluster looks to one waiting gang.

// Sets aside what is kept for the gang: its hold, its members' migrations, and the reservations that it may draw on.
void LiftOwnHolds(Cluster& cluster, Gang& gang, Transaction& txn);
// Whether one of those reservations ends before the gang could be stopped, so that it may not pass one that follows.
bool ComesLateToBooking(const Cluster& cluster, const Gang& gang);
// Sets aside the pods that are on their way out, on these nodes or on all.
void LiftLeaving(Cluster& cluster, Transaction& txn, Scope scope = nullptr);

enum class Drain : uint8_t { kNow, kAfter };  // Whether pods that are leaving count as gone.
inline std::optional<QuotaRefusal> QuotaRefusalFor(const Cluster& cluster, const Gang& gang, const Quota& quota,
                                                   Drain drain = Drain::kNow) {
  return cluster.ledger.queues().Refusal(*gang.queue,
                                         {quota, !gang.terms.preemptible, drain == Drain::kAfter, gang.user});
}

// What its queues would refuse the gang however many nodes there were. Requires: the gang waits.
std::optional<QuotaRefusal> RefusalOnAnyCluster(Cluster& cluster, Gang& gang, const Quota& quota);

// Why a gang with nothing bound may not be admitted or start: its `minResources` goes beyond its pods, and beyond what
// the whole cluster has or its queue has left. Requires: the gang waits.
std::optional<Reason> DiagnoseMinResources(Cluster& cluster, Gang& gang);
// Why a request that could not be placed was not. It only counts, and does not search.
Reason Diagnose(Cluster& cluster, Gang& gang, const GangRequest& request);
// The part of that which is about nodes, with the ledger as it is.
Reason DiagnosePlacement(Cluster& cluster, const GroupRequest& group);

// Whether the hold's places can still serve: their nodes suit them, and nobody who is staying has taken them.
bool HoldStands(Cluster& cluster, Hold& hold);

}  // namespace muster
