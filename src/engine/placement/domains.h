#pragma once

// Sets of nodes and the domains that they lie in.

#include <vector>

#include "engine/ledger/node_table.h"
#include "engine/placement/party.h"

namespace muster {

std::vector<NodeId> Intersection(const std::vector<NodeId>& nodes, Scope scope);
// The one domain that holds all of `nodes`, if there is one.
int CommonDomain(const Domains& level, const std::vector<NodeId>& nodes);
// Where the gang's members are, as far as the level knows: a member's node may be gone.
int HomeDomain(const Domains& level, const std::vector<NodeId>& beside);
// The nodes of every domain that has one of `beside`.
std::vector<NodeId> Neighbours(const Domains& level, const std::vector<NodeId>& beside);

}  // namespace muster
