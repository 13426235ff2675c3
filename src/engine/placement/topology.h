#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/ledger/node_table.h"
#include "model/settings.h"
#include "model/wishes.h"

namespace muster {

// The cluster's network as levels, each of which splits the nodes into domains. Results are valid until a node comes,
// goes or changes its labels.
class Topology {
 public:
  Topology(const NodeTable& nodes, const Settings& settings) : nodes_(nodes), settings_(settings) {}

  // The configured levels that tell some nodes apart, narrowest first.
  const std::vector<const Domains*>& Levels();
  // Null for no such wish.
  const Domains* Required(const TopologyWish& wish) { return Resolve(wish.required_level, wish.required_tier); }
  const Domains* Preferred(const TopologyWish& wish) { return Resolve(wish.preferred_level, wish.preferred_tier); }
  const Domains& Labelled(std::string_view key) const { return nodes_.DomainsOf(key); }

  void SettingsChanged() { layout_version_.reset(); }

 private:
  const Domains* Resolve(const std::string& level, std::optional<int> tier);

  const NodeTable& nodes_;
  const Settings& settings_;
  std::vector<const Domains*> levels_;
  std::optional<uint64_t> layout_version_;
};

// `one topology.kubernetes.io/zone`
std::string DescribeRequired(const TopologyWish& wish);

}  // namespace muster
