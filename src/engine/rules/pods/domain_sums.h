#pragma once

#include <algorithm>
#include <vector>

#include "engine/ledger/node_table.h"

namespace muster {

// A number for each domain of some topology keys.
class DomainSums {
 public:
  // Nothing happens for a node that is in no domain.
  void Add(const Domains& domains, NodeId node, int amount) {
    const int domain = domains.of_node[Index(node)];
    if (domain == Domains::kNone || amount == 0) return;
    auto level = std::ranges::find(levels_, &domains, &Level::domains);
    if (level == levels_.end()) level = levels_.insert(level, {&domains, std::vector<int>(domains.values.size())});
    level->sums[domain] += amount;
  }

  // The total over the domains that the node is in.
  int Around(NodeId node) const {
    int total = 0;
    for (const Level& level : levels_) {
      const int domain = level.domains->of_node[Index(node)];
      if (domain != Domains::kNone) total += level.sums[domain];
    }
    return total;
  }

  // True if nothing was ever added.
  bool empty() const { return levels_.empty(); }

 private:
  struct Level {
    const Domains* domains;
    std::vector<int> sums;
  };
  std::vector<Level> levels_;
};

}  // namespace muster
