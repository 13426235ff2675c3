#pragma once

#include <string>
#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"

namespace muster {

// Sentences on what speaks for where the gang's bound pods are, as the cluster is now. Requires: it has one.
std::vector<std::string> GroundsFor(Cluster& cluster, const Gang& gang);

// The same shape, as if no taint or cordon were there.
Shape ToleratingAll(Shape shape);

}  // namespace muster
