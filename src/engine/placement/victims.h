#pragma once

#include <boost/container/small_vector.hpp>
#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"

namespace muster {

// What it costs to have something out of the way. A set costs its highest rank, then the sum of its losses.
struct Price {
  int64_t rank = INT64_MIN;
  double loss = 0;

  auto operator<=>(const Price&) const = default;
};

// Allocations that can only go together. Two victims may share allocations.
struct Victim {
  Price price;
  uint64_t key = 0;      // Tells it from the others on its nodes, in this search and the next.
  Hold* hold = nullptr;  // A hold that goes with it.
  boost::container::small_vector<Allocation*, 1> allocations;

  // Set by the search.
  bool taken = false;
  bool listed = false;  // Among those chosen.
  bool barred = false;  // The policy did not allow it.
};

// Says what may go, and at what price. Preemption asks whom to evict; a starving gang, which work ends first.
class VictimPolicy {
 public:
  using Add = std::function<void(Victim)>;

  virtual ~VictimPolicy() = default;

  // Adds the victims that have this allocation, unless it has added them for another.
  virtual void ListVictims(Allocation& allocation, const Add& add) = 0;
  // Adds those that are on no node.
  virtual void ListOthers(const Add& /*add*/) {}
  // At most what it costs to make room on the node, for each of the `missing` pods that could then go there. Nothing if
  // no room can be made. The closer this is, the fewer nodes the search looks at.
  virtual std::optional<Price> Floor(NodeId /*node*/, const Shape& /*shape*/, int64_t /*missing*/) { return Price{}; }

  // Conditions beyond the nodes. `allocations` are those that the victim adds to, or takes from, the chosen set.
  virtual bool Allows(const Victim& /*victim*/, std::span<Allocation* const> /*allocations*/) { return true; }
  virtual void Changed(const Victim& /*victim*/, std::span<Allocation* const> /*allocations*/, Transaction& /*txn*/) {}
  virtual bool Met() { return true; }
  // Asked while they are not met.
  virtual bool Helps(const Victim& /*victim*/) { return false; }
};

// What it was found to cost to make room for one shape on each node, for as long as the node stays as it was.
struct OfferMemo {
  struct Offer {
    uint64_t revision = 0;
    std::optional<Price> price;
  };

  ShapeRef shape;
  std::vector<Offer> by_node;
};

// How far a search for victims had got when its work ran out.
struct VictimProgress {
  OfferMemo memo;
  std::vector<std::pair<NodeId, uint64_t>> taken;  // A node and the key of each victim.
  // Among the domains of a required topology.
  size_t next_scope = 0;
  std::optional<std::pair<Price, size_t>> best_scope;
  // Grows as the search gets further: with each node that it first looks at, and each victim beyond the most so far.
  // That has a bound, so a search that goes round in circles is seen to.
  int64_t position = 0;
  std::vector<bool> looked_at;
  size_t most_taken = 0;
};

}  // namespace muster
