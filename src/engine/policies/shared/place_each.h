#pragma once

#include <initializer_list>

#include "engine/gangs/cluster.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"

namespace muster {

// Adds a place to the hold for each of the group's pods that has one by itself: in the first of `scopes` that has room,
// within the topologies of its subgroups, and beside the pods that were placed before it.
void HoldWhatFits(Cluster& cluster, const GroupRequest& group, std::initializer_list<Scope> scopes, Transaction& txn,
                  Hold& hold);

}  // namespace muster
