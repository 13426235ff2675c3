#include "engine/nodes/topology.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace muster {

bool Topology::Set(HyperNode hyper_node) {
  HyperNode& known = hyper_nodes_[hyper_node.ref.name];
  if (known == hyper_node) return false;
  known = std::move(hyper_node);
  layout_version_.reset();
  return true;
}

bool Topology::Remove(const std::string& hyper_node) {
  layout_version_.reset();
  return hyper_nodes_.erase(hyper_node) > 0;
}

void Topology::Refresh() {
  if (std::exchange(layout_version_, nodes_.layout_version()) == nodes_.layout_version()) return;
  tiers_ = ResolveHyperNodes(hyper_nodes_, nodes_);
  levels_.clear();
  for (const HyperTier& tier : tiers_) levels_.push_back(&tier.domains);
  for (const std::string& label : settings_.topology_levels) levels_.push_back(&nodes_.DomainsOf(label));
  std::erase_if(levels_, [this](const Domains* level) {
    return level->nodes.empty() || level->nodes[0].size() == nodes_.size();
  });
  // By the mean size of a domain, as labels from several sources may be in use at once.
  std::ranges::stable_sort(levels_, {}, [](const Domains* level) {
    const auto labelled = level->of_node.size() - std::ranges::count(level->of_node, Domains::kNone);
    return static_cast<double>(labelled) / static_cast<double>(level->nodes.size());
  });
}

const std::vector<const Domains*>& Topology::Levels() {
  Refresh();
  return levels_;
}

// As in Volcano, one more tier above the highest holds every node. With no HyperNodes, the labels are the tiers.
const Domains* Topology::OfTier(int tier) const {
  if (tier > (tiers_.empty() ? std::ssize(levels_) : tiers_.back().tier)) return nullptr;
  if (tiers_.empty() && tier > 0) return levels_[tier - 1];
  const auto above = std::ranges::upper_bound(tiers_, tier, {}, &HyperTier::tier);
  return above == tiers_.begin() ? &nodes_.DomainsOf("kubernetes.io/hostname") : &std::prev(above)->domains;
}

const Domains* Topology::Resolve(const std::string& level, std::optional<int> tier) {
  if (level.empty() && !tier) return nullptr;
  Refresh();
  if (level.empty()) return OfTier(*tier);
  const auto named = std::ranges::find_if(tiers_, [&](const HyperTier& each) { return each.names.contains(level); });
  return named != tiers_.end() ? &named->domains : &nodes_.DomainsOf(level);
}

}  // namespace muster
