#pragma once

// What every view of a node has in common.

#include <string>
#include <vector>

#include "engine/explain/views.h"
#include "engine/ledger/capacity.h"
#include "model/node.h"
#include "model/settings.h"

namespace muster {

// Its rack, or failing that its narrowest topology level. Empty if it has neither.
std::string RackOf(const Node& node, const Settings& settings);

// Completes `the node is ...`: `cordoned`, `NotReady`. Empty for a node that takes work.
std::string WhyOutOfService(const Node& node);

// Pods by age, then the places of holds. A bind in flight is not yet a fact, and is left out.
std::vector<const Allocation*> ShownAllocations(const NodeState& node);

HolderView HolderViewOf(const Allocation& allocation);

}  // namespace muster
