#pragma once

#include "tests/engine/properties/world/unruly_cluster.h"

namespace muster::properties {

// Invariants 3 to 7 on a cluster that has come to rest: no hold or requeue is left, every waiting pod has a current
// reason, and the engine that lived through it all has missed nothing that a new one would see.
void CheckAtRest(UnrulyCluster& cluster, Journal& journal);

}  // namespace muster::properties
