#pragma once

#include <memory>

#include "engine/constraints/constraint.h"
#include "engine/constraints/pods/pod_counter.h"
#include "engine/nodes/node_table.h"

namespace muster {

// Pod affinity and anti-affinity: the pod's own terms, and those of the pods already placed. Asking about a node
// costs O(1) for each term that applies.
std::unique_ptr<Constraint> MakePodAffinityConstraint(const NodeTable& nodes, PodCounter& counter);

}  // namespace muster
