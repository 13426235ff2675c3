#pragma once

#include "engine/base/reason.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/placement/group_request.h"

namespace muster {

// These look at the nodes to say more than a Reason holds: how many each obstacle rules out. They leave the ledger as
// it was, and may make the reason's code more precise.

// `needs 4 x 8 GPUs; 3 fit. Of 12 nodes, 7 lack GPUs and ...`. `group` is what could not be placed.
WaitingMessage Explain(Cluster& cluster, const Reason& reason, const GroupRequest& group);
// The same for a gang's request as things now stand, with its queue and its hold.
WaitingMessage ExplainRequest(Cluster& cluster, Gang& gang, const GangRequest& request);
// For a gang that is queued to be admitted or to get its minimum.
WaitingMessage ExplainWait(Cluster& cluster, Gang& gang);

}  // namespace muster
