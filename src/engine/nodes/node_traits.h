#pragma once

#include <algorithm>
#include "model/gpu.h"
#include "model/node.h"
#include "model/settings.h"

namespace muster {

// `inventory` is null for a node with no agent.
bool HasTrait(const Node& node, const GpuNode* inventory, const NodeTrait& trait);

bool HasNvlinks(const GpuNode& inventory);

// Whether every GPU that the kubelet could pick is a whole GPU that is known to match: from the inventory
// if there is one, else from the node's labels.
bool AllGpusMatch(const Node& node, const GpuNode* inventory, const GpuSelector& selector);

// Gone (null), or cut off from the API server.
inline bool IsUnreachable(const Node* node) {
  return !node || std::ranges::count(node->taints, "node.kubernetes.io/unreachable", &Taint::key) > 0;
}

}  // namespace muster
