#pragma once

#include <optional>

#include "engine/gangs/cluster.h"
#include "engine/gangs/node_requests.h"
#include "engine/policies/plan.h"

namespace muster {

// The nodes for a gang come one by one, and smaller work would take the first before the last had come. This holds a
// place for as many of its pods as have one, if that is more than before. Nothing is held until the autoscaler has
// agreed or a suitable node has come, so a request that is going to fail idles nothing.
std::optional<Plan> HoldArrivals(Cluster& cluster, const NodeRequests::Open& request);

}  // namespace muster
