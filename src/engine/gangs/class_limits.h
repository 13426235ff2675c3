#pragma once

#include <optional>

#include "engine/base/reason.h"
#include "engine/gangs/cluster.h"
#include "engine/placement/group_request.h"

namespace muster {

// Tells the ledger which classes the queues in force limit.
void FindLimitedClasses(Cluster& cluster);

// Keeps pods that are about to be placed within their queue's `classLimits`. Where other nodes could serve them, the
// group is allowed only those, and the limit that caused this is returned. Otherwise all their GPUs are added to
// `quota` under the class. `given_back` is what they will no longer have once they are placed.
std::optional<QuotaRefusal> SteerAroundClassLimits(Cluster& cluster, const Gang& gang, const Quota& given_back,
                                                   GroupRequest& group, Quota& quota);

}  // namespace muster
