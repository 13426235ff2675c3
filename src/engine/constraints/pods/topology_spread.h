#pragma once

#include <memory>

#include "engine/constraints/constraint.h"
#include "engine/constraints/pods/pod_counter.h"
#include "engine/nodes/node_table.h"

namespace muster {

// Topology spread constraints. A check costs O(nodes) for each constraint.
std::unique_ptr<Constraint> MakeTopologySpreadConstraint(const NodeTable& nodes, PodCounter& counter);

}  // namespace muster
