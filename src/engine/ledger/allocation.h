#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/interval.h"
#include "engine/base/shape.h"
#include "model/grants.h"
#include "model/pod.h"

namespace muster {

struct Hold;

// Whoever a pod's own allocation belongs to. The ledger only hands it back.
struct AllocationOwner {};

// Anything that takes capacity on a node: a pod, a bind in flight, a tentative placement or one place of a hold.
// It must not move or change while it is charged.
struct Allocation {
  const Pod* pod = nullptr;
  ShapeRef shape;
  NodeId node{};  // Its Node may not exist, or may come and go.
  bool charged = false;
  // Kept for a pod that is not there yet: it keeps others away as the pod would, but satisfies nobody's affinity.
  bool held = false;

  // A place of a hold may start later. A pod has an end only if it was let in on that promise, which is then enforced.
  Interval interval;
  AllocationOwner* owner = nullptr;  // Set for a real pod's own.
  Hold* hold = nullptr;              // Set for a place of a hold, whose precedence it has.
  Grants grants;
  std::vector<std::string>
      shared_claims;  // The paths of the pod's claims that others use too, which are not in its shape.
};

// An allocation for a pod that does not exist yet, or is not on this node. It cannot move once made.
struct Placeholder {
  Placeholder(Pod likeness, ShapeRef shape)
      : pod(std::move(likeness)), allocation{.pod = &pod, .shape = std::move(shape)} {}
  Placeholder(const Placeholder&) = delete;
  Placeholder& operator=(const Placeholder&) = delete;

  Pod pod;
  Allocation allocation;
};

}  // namespace muster
