#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/nodes/hyper_tiers.h"
#include "engine/nodes/node_table.h"
#include "model/hyper_node.h"
#include "model/settings.h"
#include "model/wishes.h"

namespace muster {

// The cluster's network as levels, each of which splits the nodes into domains. Results are valid until a node comes,
// goes or changes its labels, or a HyperNode changes.
class Topology {
 public:
  Topology(const NodeTable& nodes, const Settings& settings) : nodes_(nodes), settings_(settings) {}

  // True if that changes anything.
  bool Set(HyperNode hyper_node);
  bool Remove(const std::string& hyper_node);

  // The tiers of HyperNodes and the configured labels that tell some nodes apart, narrowest first.
  const std::vector<const Domains*>& Levels();
  // Null for no such wish, or one that the whole cluster meets.
  const Domains* Required(const TopologyWish& wish) { return Resolve(wish.required_level, wish.required_tier); }
  const Domains* Preferred(const TopologyWish& wish) { return Resolve(wish.preferred_level, wish.preferred_tier); }
  const Domains& Labelled(std::string_view key) const { return nodes_.DomainsOf(key); }

  void SettingsChanged() { layout_version_.reset(); }

 private:
  void Refresh();
  const Domains* OfTier(int tier) const;
  const Domains* Resolve(const std::string& level, std::optional<int> tier);

  const NodeTable& nodes_;
  const Settings& settings_;
  std::map<std::string, HyperNode> hyper_nodes_;
  std::vector<HyperTier> tiers_;
  std::vector<const Domains*> levels_;
  std::optional<uint64_t> layout_version_;
};

}  // namespace muster
