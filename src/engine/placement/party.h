#pragma once

#include <optional>
#include <vector>

#include "engine/ledger/capacity.h"
#include "model/wishes.h"

namespace muster {

// One pod to place. Its entry has the pod and shape, and is given a node and grants.
struct Seat {
  Entry* entry = nullptr;
  std::optional<NodeId> hint;  // Where it was meant to go. Tried first if every seat has one.
};

// Pods to place all together or not at all.
struct Party {
  std::vector<Seat> seats;
  std::vector<Party> parts;  // Subgroups, each with a topology of its own within this one's.
  TopologyWish topology;
  std::vector<NodeId> beside;  // Where members already are.
  int followers = 0;           // Elastic members that wait behind these, for whom room nearby is worth having.

  // With those of its parts.
  std::vector<Seat> AllSeats() const;
};

struct ShapeCount {
  ShapeRef shape;
  int count = 0;

  bool operator==(const ShapeCount&) const = default;
};

// How many seats have each shape, the hardest to fit first.
std::vector<ShapeCount> CountShapes(const std::vector<Seat>& seats);

// Whether `a` is placed before `b`: more GPUs, then more CPU, then more memory, then more constraints.
bool HarderToFit(const Shape& a, const Shape& b);

// The nodes to choose from, ascending; null for all of them.
using Scope = const std::vector<NodeId>*;

template <typename Visit>
void ForEachNode(Scope scope, size_t all_nodes, Visit visit) {
  if (scope) {
    for (NodeId node : *scope) visit(node);
  } else {
    for (size_t i = 0; i < all_nodes; ++i) visit(static_cast<NodeId>(i));
  }
}

}  // namespace muster
