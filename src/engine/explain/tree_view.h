#pragma once

#include <vector>

#include "engine/explain/views.h"
#include "engine/gangs/cluster.h"

namespace muster {

// The gang's subgroups and roles, and if it waits for room the first of them that finds none.
std::vector<GangDetails::Part> TreeOf(Cluster& cluster, Gang& gang);

}  // namespace muster
