#pragma once

// Sets of nodes and the domains that they lie in.

#include <algorithm>
#include <vector>

#include "engine/base/ids.h"
#include "engine/nodes/node_table.h"

namespace muster {

// The nodes to choose from, ascending; null for all of them.
using Scope = const std::vector<NodeId>*;

template <typename Visit>
void ForEachNode(Scope scope, size_t all_nodes, Visit visit) {
  if (scope) {
    for (NodeId node : *scope) visit(node);
  } else {
    for (size_t i = 0; i < all_nodes; ++i) visit(static_cast<NodeId>(i));
  }
}

inline bool InScope(Scope scope, NodeId node) { return !scope || std::ranges::binary_search(*scope, node); }

inline void SortUnique(std::vector<NodeId>& nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

std::vector<NodeId> Intersection(const std::vector<NodeId>& nodes, Scope scope);
// The one domain that holds all of `nodes`, if there is one.
int CommonDomain(const Domains& level, const std::vector<NodeId>& nodes);
// Where the gang's members are, as far as the level knows: a member's node may be gone.
int HomeDomain(const Domains& level, const std::vector<NodeId>& beside);
// The nodes of every domain that has one of `beside`.
std::vector<NodeId> Neighbours(const Domains& level, const std::vector<NodeId>& beside);

}  // namespace muster
