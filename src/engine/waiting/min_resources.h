#pragma once

#include <optional>

#include "engine/cluster.h"

namespace muster {

// Why a gang with nothing bound may not be admitted or start: its `minResources` goes beyond its pods, and beyond what
// the whole cluster has or its queue has left. Requires: the gang waits.
std::optional<QuotaRefusal> MinResourcesRefusal(Cluster& cluster, Gang& gang);

}  // namespace muster
