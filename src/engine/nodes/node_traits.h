#pragma once

#include <algorithm>
#include "model/gpu.h"
#include "model/node.h"
#include "model/settings.h"

namespace muster {

// `inventory` is null for a node with no agent.
bool HasTrait(const Node& node, const GpuNode* inventory, const NodeTrait& trait);

bool HasNvlinks(const GpuNode& inventory);

// Gone (null), or cut off from the API server.
inline bool IsUnreachable(const Node* node) {
  return !node || std::ranges::count(node->taints, "node.kubernetes.io/unreachable", &Taint::key) > 0;
}

}  // namespace muster
