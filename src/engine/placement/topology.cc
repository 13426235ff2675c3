#include "engine/placement/topology.h"

#include <fmt/format.h>

#include <algorithm>

namespace muster {

const std::vector<const Domains*>& Topology::Levels() {
  if (layout_version_ == nodes_.layout_version()) return levels_;
  layout_version_ = nodes_.layout_version();
  levels_.clear();
  for (const std::string& label : settings_.topology_levels) {
    const Domains& level = nodes_.DomainsOf(label);
    if (!level.nodes.empty() && level.nodes[0].size() < nodes_.size()) levels_.push_back(&level);
  }
  // By the mean size of a domain, as labels from several sources may be in use at once.
  std::ranges::stable_sort(levels_, {}, [](const Domains* level) {
    const auto labelled = level->of_node.size() - std::ranges::count(level->of_node, Domains::kNone);
    return static_cast<double>(labelled) / static_cast<double>(level->nodes.size());
  });
  return levels_;
}

const Domains* Topology::Resolve(const std::string& level, std::optional<int> tier) {
  if (!level.empty()) return &nodes_.DomainsOf(level);
  if (!tier || *tier > std::ssize(Levels())) return nullptr;
  return *tier < 1 ? &nodes_.DomainsOf("kubernetes.io/hostname") : Levels()[*tier - 1];
}

std::string DescribeRequired(const TopologyWish& wish) {
  if (!wish.required_level.empty()) return "one " + wish.required_level;
  return fmt::format("one network domain of tier {} or below", wish.required_tier.value_or(0));
}

}  // namespace muster
