#include "engine/nodes/node_table.h"

#include "engine/base/check.h"

namespace muster {

NodeId NodeTable::Intern(std::string_view name) {
  if (const std::optional<NodeId> known = Find(name)) return *known;
  if (unused_.empty()) {
    unused_.push_back(static_cast<NodeId>(slots_.size()));
    slots_.emplace_back();
    LayoutChanged();
  }
  const NodeId id = unused_.back();
  unused_.pop_back();
  slots_[Index(id)].name = name;
  ids_.emplace(name, id);
  return id;
}

std::optional<NodeId> NodeTable::Find(std::string_view name) const {
  const auto found = ids_.find(std::string(name));
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

void NodeTable::Forget(NodeId id) {
  MUSTER_CHECK(!Get(id));
  ids_.erase(slots_[Index(id)].name);
  slots_[Index(id)] = {};
  unused_.push_back(id);
}

void NodeTable::Set(NodeId id, std::optional<Node> node) {
  std::optional<Node>& slot = slots_[Index(id)].node;
  if (!slot || !node || slot->labels != node->labels) LayoutChanged();
  slot = std::move(node);
}

const Domains& NodeTable::DomainsOf(std::string_view label) const {
  if (const auto cached = domains_.find(label); cached != domains_.end()) return cached->second;
  Domains& domains = domains_[std::string(label)];
  domains.of_node.assign(size(), Domains::kNone);
  boost::unordered_flat_map<std::string_view, int> by_value;
  for (size_t i = 0; i < size(); ++i) {
    const std::optional<std::string_view> value = slots_[i].node ? slots_[i].node->labels.Find(label) : std::nullopt;
    if (!value) continue;
    const auto [at, is_new] = by_value.emplace(*value, static_cast<int>(domains.values.size()));
    if (is_new) {
      domains.values.emplace_back(*value);
      domains.nodes.emplace_back();
    }
    domains.of_node[i] = at->second;
    domains.nodes[at->second].push_back(static_cast<NodeId>(i));
  }
  return domains;
}

void NodeTable::LayoutChanged() {
  ++layout_version_;
  domains_.clear();
}

}  // namespace muster
