#pragma once

#include <string>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/nodes/gpu_offers.h"
#include "engine/nodes/node_table.h"
#include "model/demands.h"
#include "model/settings.h"

namespace muster {

// The static filter: what a pod makes of a node, whatever runs there.

struct Suitability {
  Obstacle obstacle = Obstacle::kNone;
  int preference = 0;  // Higher is better, in the units of a preferred term's weight.

  bool suited() const { return obstacle == Obstacle::kNone; }
};

// As in kube-scheduler, one soft taint outweighs the heaviest preferred term.
inline constexpr int kUntoleratedPreference = -150;

// Why no node can ever suit these demands; empty if one might.
std::string DemandsProblem(const Settings& settings, const Demands& demands);
Suitability FilterNode(const NodeTable& nodes, NodeId id, const GpuRoutes& routes, const Settings& settings,
                       const Shape& shape);
// Whether FilterNode says the same of both on every node.
bool FilterAlike(const Shape& a, const Shape& b);

}  // namespace muster
