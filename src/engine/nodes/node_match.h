#pragma once

#include <algorithm>

#include "model/demands.h"
#include "model/node.h"

namespace muster {

// Whether the node passes the node selector and the required node affinity.
inline bool SelectsNode(const Demands& demands, const Node& node) {
  return demands.node_selector.Matches(node.labels) &&
         (!demands.node_affinity || demands.node_affinity->Matches(node.ref.name, node.labels));
}

inline bool ToleratesHardTaints(const Demands& demands, const Node& node) {
  return std::ranges::all_of(node.taints, [&](const Taint& taint) {
    return taint.effect == Taint::Effect::kPreferNoSchedule ||
           std::ranges::any_of(demands.tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
  });
}

}  // namespace muster
