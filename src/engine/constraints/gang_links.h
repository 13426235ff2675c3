#pragma once

#include <memory>
#include <optional>

#include "engine/base/node_check.h"
#include "engine/devices/link_choice.h"
#include "engine/ledger/ledger.h"

namespace muster {

// Whether the links between its GPUs and those of other pods matter: it is in a gang, and takes whole GPUs.
inline bool LinksWithGang(const Allocation& allocation) {
  const Shape& shape = *allocation.shape;
  return allocation.pod->membership && shape.gpu_milli >= kWholeGpu &&
         (shape.claims.any || (shape.direct_gpus().count > 0 && shape.direct_gpus().milli == kWholeGpu));
}

// `followers` are the pods like it that are placed next; unset where that is not known. Empty on a node with no
// NVLinks. Requires: it links with its gang.
GangGpus GangGpusOf(Ledger& ledger, const Allocation& allocation, NodeId node, std::optional<int> followers);

// For `needs: nvlink` on the direct route: its GPUs must join those that its gang has on the node. Null for other pods.
std::unique_ptr<NodeCheck> CheckGangLinks(Ledger& ledger, const Allocation& allocation);

}  // namespace muster
