#pragma once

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

}  // namespace muster
