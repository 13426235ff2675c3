#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "model/gpu.h"
#include "model/node.h"

namespace muster {

// The nodes, split by their value of one label.
struct Domains {
  static constexpr int kNone = -1;
  std::vector<int> of_node;                // By NodeId; kNone without the label.
  std::vector<std::vector<NodeId>> nodes;  // By domain, ascending.
  std::vector<std::string> values;         // By domain.
};

// Node objects by id. A name has an id while its Node exists or something is charged to it.
class NodeTable {
 public:
  NodeId Intern(std::string_view name);
  std::optional<NodeId> Find(std::string_view name) const;
  // Frees the id for another name. Requires: no Node is set.
  void Forget(NodeId id);
  void Set(NodeId id, std::optional<Node> node);

  // One more than the highest id.
  size_t size() const { return slots_.size(); }
  const std::string& name(NodeId id) const { return slots_[Index(id)].name; }
  // Null while no Node has the name.
  const Node* Get(NodeId id) const { return slots_[Index(id)].node ? &*slots_[Index(id)].node : nullptr; }

  // Null for a node with no agent.
  const GpuNode* GpusOf(NodeId id) const { return slots_[Index(id)].gpus.get(); }
  void SetGpus(NodeId id, std::unique_ptr<const GpuNode> gpus) { slots_[Index(id)].gpus = std::move(gpus); }

  // Computed once for each `layout_version`, and valid as long as that stays.
  const Domains& DomainsOf(std::string_view label) const;
  // Changes when an id is added, or a node comes, goes or changes its labels.
  uint64_t layout_version() const { return layout_version_; }

 private:
  struct Slot {
    std::string name;
    std::optional<Node> node;
    std::unique_ptr<const GpuNode> gpus;
  };
  void LayoutChanged();

  std::vector<Slot> slots_;
  std::vector<NodeId> unused_;
  boost::unordered_flat_map<std::string, NodeId> ids_;
  uint64_t layout_version_ = 0;
  mutable std::map<std::string, Domains, std::less<>> domains_;
};

}  // namespace muster
