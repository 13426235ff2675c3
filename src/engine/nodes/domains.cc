#include "engine/nodes/domains.h"

#include <iterator>
#include <set>

namespace muster {

std::vector<NodeId> Intersection(const std::vector<NodeId>& nodes, Scope scope) {
  if (!scope) return nodes;
  std::vector<NodeId> both;
  std::ranges::copy_if(nodes, std::back_inserter(both),
                       [&](NodeId node) { return std::ranges::binary_search(*scope, node); });
  return both;
}

int CommonDomain(const Domains& level, const std::vector<NodeId>& nodes) {
  const int domain = nodes.empty() ? Domains::kNone : level.of_node[Index(nodes[0])];
  const bool common = std::ranges::all_of(nodes, [&](NodeId node) { return level.of_node[Index(node)] == domain; });
  return common ? domain : Domains::kNone;
}

int HomeDomain(const Domains& level, const std::vector<NodeId>& beside) {
  for (NodeId node : beside) {
    if (level.of_node[Index(node)] != Domains::kNone) return level.of_node[Index(node)];
  }
  return Domains::kNone;
}

std::vector<NodeId> Neighbours(const Domains& level, const std::vector<NodeId>& beside) {
  std::set<int> domains;
  for (NodeId node : beside) domains.insert(level.of_node[Index(node)]);
  domains.erase(Domains::kNone);
  std::vector<NodeId> nodes;
  for (int domain : domains) nodes.insert(nodes.end(), level.nodes[domain].begin(), level.nodes[domain].end());
  std::ranges::sort(nodes);
  return nodes;
}

}  // namespace muster
