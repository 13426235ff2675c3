#pragma once

#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"
#include "engine/placement/placer.h"

namespace muster {

// Placer::Place after its shortcuts: one machine, else the tightest domain, else the fewest nodes.
bool SearchForGroup(Placer& placer, const GroupRequest& group, Transaction& txn, Scope scope,
                    PlacementProgress* progress);

}  // namespace muster
