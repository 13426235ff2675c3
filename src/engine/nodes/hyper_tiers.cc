#include "engine/nodes/hyper_tiers.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace muster {
namespace {

using NodesByHyperNode = std::map<std::string, std::vector<NodeId>>;

// `lower` has the nodes of every HyperNode of a lower tier. The result may repeat a node.
std::vector<NodeId> NodesUnder(const HyperNode& parent, const NodesByHyperNode& lower, const NodeTable& nodes) {
  std::vector<NodeId> found;
  const auto add_nodes_if = [&](const auto& matches) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Node* node = nodes.Get(static_cast<NodeId>(i));
      if (node != nullptr && matches(*node)) found.push_back(static_cast<NodeId>(i));
    }
  };
  for (const std::string& name : parent.nodes.exact) {
    if (const std::optional<NodeId> id = nodes.Find(name); id && nodes.Get(*id) != nullptr) found.push_back(*id);
  }
  for (const std::string& text : parent.nodes.patterns) {
    const RE2 pattern(text, RE2::Quiet);
    add_nodes_if([&](const Node& node) { return RE2::PartialMatch(node.ref.name, pattern); });
  }
  for (const LabelSelector& selector : parent.node_labels) {
    add_nodes_if([&](const Node& node) { return selector.Matches(node.labels); });
  }
  for (const std::string& name : parent.hyper_nodes.exact) {
    if (const auto child = lower.find(name); child != lower.end())
      std::ranges::copy(child->second, std::back_inserter(found));
  }
  for (const std::string& text : parent.hyper_nodes.patterns) {
    const RE2 pattern(text, RE2::Quiet);
    for (const auto& [name, members] : lower) {
      if (RE2::PartialMatch(name, pattern)) std::ranges::copy(members, std::back_inserter(found));
    }
  }
  return found;
}

Domains DomainsByOwner(const std::vector<const HyperNode*>& owners) {
  Domains domains{.of_node = std::vector(owners.size(), Domains::kNone)};
  std::map<const HyperNode*, int> known;
  for (size_t i = 0; i < owners.size(); ++i) {
    if (owners[i] == nullptr) continue;
    const auto [at, is_new] = known.emplace(owners[i], static_cast<int>(domains.nodes.size()));
    if (is_new) {
      domains.values.push_back(owners[i]->ref.name);
      domains.nodes.emplace_back();
    }
    domains.of_node[i] = at->second;
    domains.nodes[at->second].push_back(static_cast<NodeId>(i));
  }
  return domains;
}

}  // namespace

std::vector<HyperTier> ResolveHyperNodes(const std::map<std::string, HyperNode>& hyper_nodes, const NodeTable& nodes) {
  std::map<int, std::vector<const HyperNode*>> by_tier;
  for (const auto& [name, hyper_node] : hyper_nodes) by_tier[hyper_node.tier].push_back(&hyper_node);
  std::vector<HyperTier> tiers;
  std::vector<const HyperNode*> owners(nodes.size());
  NodesByHyperNode lower;
  for (const auto& [tier, peers] : by_tier) {
    HyperTier resolved{.tier = tier};
    NodesByHyperNode members;
    for (const HyperNode* peer : peers) {
      if (!peer->tier_name.empty()) resolved.names.insert(peer->tier_name);
      for (NodeId node : NodesUnder(*peer, lower, nodes)) {
        const HyperNode*& owner = owners[Index(node)];
        if (owner != nullptr && owner->tier == tier) continue;
        owner = peer;
        members[peer->ref.name].push_back(node);
      }
    }
    if (members.empty()) continue;
    lower.merge(members);
    resolved.domains = DomainsByOwner(owners);
    tiers.push_back(std::move(resolved));
  }
  return tiers;
}

}  // namespace muster
