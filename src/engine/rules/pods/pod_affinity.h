#pragma once

#include <memory>

#include "engine/rules/pods/census.h"
#include "engine/rules/rule.h"

namespace muster {

// Pod affinity and anti-affinity: the pod's own terms, and those of the pods already placed. A check costs
// O(domains + nodes with a matching pod) for each term that applies.
std::unique_ptr<Rule> MakePodAffinityRule(const NodeTable& nodes, Census& census);

}  // namespace muster
