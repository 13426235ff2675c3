#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/nodes/node_table.h"
#include "model/hyper_node.h"

namespace muster {

// The nodes, split by the widest HyperNode of this tier or below that holds each.
struct HyperTier {
  int tier = 0;
  std::set<std::string> names;
  Domains domains;
};

// Ascending; `hyper_nodes` are by name. A node that two HyperNodes of one tier claim goes to the first by name, and a
// member that is not of a lower tier is ignored, so cycles do no harm. Costs O(nodes) for each pattern or selector.
std::vector<HyperTier> ResolveHyperNodes(const std::map<std::string, HyperNode>& hyper_nodes, const NodeTable& nodes);

}  // namespace muster
