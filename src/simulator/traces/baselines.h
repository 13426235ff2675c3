#pragma once

#include <memory>

#include "engine/base/plugins.h"

namespace muster {

// The published policies that Muster is compared with.

// The node and the GPU with the most room.
std::shared_ptr<const Scorer> SpreadScorer();
// The node and the GPU with the least room.
std::shared_ptr<const Scorer> BestFitScorer();
// Fragmentation gradient descent (Weng et al., USENIX ATC 2023). It must be told the workload in advance.
std::shared_ptr<const Scorer> FgdScorer();
// No gang passes one that came before it.
std::shared_ptr<const Ordering> FifoOrdering();

}  // namespace muster
