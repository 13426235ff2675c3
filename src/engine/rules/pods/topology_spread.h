#pragma once

#include <memory>

#include "engine/rules/pods/census.h"
#include "engine/rules/rule.h"

namespace muster {

// Topology spread constraints. A check costs O(nodes) for each constraint.
std::unique_ptr<Rule> MakeTopologySpreadRule(const NodeTable& nodes, Census& census);

}  // namespace muster
