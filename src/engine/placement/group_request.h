#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "engine/ledger/allocation.h"
#include "engine/nodes/domains.h"
#include "model/pod.h"
#include "model/wishes.h"

namespace muster {

// One pod to place. Its allocation has the pod and shape, and is given a node and grants.
struct PodRequest {
  Allocation* allocation = nullptr;
  std::optional<NodeId> hint;     // Where it was meant to go. Tried first if every pod has one.
  std::optional<NodeId> resumed;  // Where a search had put it when it was paused.
};

// Pods to place all together or not at all: the waiting part of one node of a gang's tree.
struct GroupRequest {
  std::vector<PodRequest> pods;
  std::vector<GroupRequest> children;  // Subgroups, each with a topology of its own within this one's.
  TopologyWish topology;
  std::vector<NodeId> beside;  // Where members already are, ascending.
  // It shares no domain of its required level with a sibling that is exclusive too. Those that run are on `rivals`.
  bool exclusive = false;
  std::vector<NodeId> rivals;
  std::shared_ptr<const std::vector<NodeId>> allowed;  // At the root: the only nodes that it may use. Null for all.
  int followers = 0;  // Elastic members that wait behind these, for whom room nearby is worth having.

  // With those of its children.
  std::vector<PodRequest> AllPods() const;
  template <typename Visit>
  void ForEachPod(Visit&& visit) {
    for (PodRequest& pod : pods) visit(pod);
    for (GroupRequest& child : children) child.ForEachPod(visit);
  }
  GroupRequest WithoutHints() const;
};

// The part of a scope that a group is allowed.
class AllowedScope {
 public:
  AllowedScope(const GroupRequest& group, Scope scope) : scope_(scope ? scope : group.allowed.get()) {
    if (!scope || !group.allowed || scope == group.allowed.get()) return;
    both_ = Intersection(*scope, group.allowed.get());
    scope_ = &both_;
  }
  AllowedScope(const AllowedScope&) = delete;
  AllowedScope& operator=(const AllowedScope&) = delete;

  Scope get() const { return scope_; }

 private:
  std::vector<NodeId> both_;
  Scope scope_;
};

struct ShapeCount {
  ShapeRef shape;
  int count = 0;

  bool operator==(const ShapeCount&) const = default;
};

// Tests that cost O(nodes) for each shape, and only guide a search, look at this many of a gang's shapes.
inline constexpr size_t kMostShapesWeighed = 8;

// How many pods have each shape, the hardest to fit first.
std::vector<ShapeCount> CountShapes(const std::vector<PodRequest>& pods);
// Whether `a` is placed before `b`: more GPUs, then more CPU, then more memory, then more constraints.
bool HarderToFit(const Shape& a, const Shape& b);
// Equal shapes stay together and in order.
void SortHardestFirst(std::vector<PodRequest>& pods);
// Whether a node that refuses one refuses the other, as far as the pods' own specs go.
bool AskAlike(const Allocation& a, const Allocation& b);
// By required or preferred affinity, or by spread, where it goes depends on which pods are there first.
bool NeedsCompany(const Pod& pod);

template <typename T>
bool SamePointee(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a && b && *a == *b);
}

}  // namespace muster
