#pragma once

#include "tests/engine/properties/world/unruly_cluster.h"

namespace muster::properties {

Settings RandomSettings(Dice& dice);

// Sets up a small random cluster, and lets this many things happen to it: jobs come and go, pods fail, nodes and GPUs
// leave and return, users suspend jobs and book capacity, another scheduler binds pods, leaders change and time passes.
// Stops at the first failed check.
void Churn(UnrulyCluster& cluster, Dice& dice, Journal& journal, int events);

}  // namespace muster::properties
