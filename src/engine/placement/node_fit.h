#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/packing.h"

namespace muster {

// How good a node is for the next pod of a gang; lower is better.
struct Score {
  int dislike = 0;  // Twice the negated preference, plus 1 for a pod with no use for the node's GPUs.
  int misfit = 0;   // Against the number of pods still to place: the least room that holds them all, else the most.
  int64_t cost = 0;
  NodeId node{};

  auto operator<=>(const Score&) const = default;
};

// Rooms are compared as sets of bits: bit n for room for n + 1 pods, the last standing for any more.
inline constexpr int kRoomBits = 64;
inline uint64_t RoomBit(int room) { return room == 0 ? 0 : uint64_t{1} << (std::min(room, kRoomBits) - 1); }

// The least misfit among the rooms whose bits are set. A lone pod leaves the choice to the packing cost.
inline int LeastMisfit(uint64_t rooms, int pods) {
  if (pods <= 1) return 0;
  const uint64_t enough = rooms >> (std::min(pods, kRoomBits) - 1);
  return enough != 0 ? std::countr_zero(enough) : kRoomBits + std::countl_zero(rooms);
}

// What one node can do for pods of one shape.
struct NodeFit {
  static constexpr int kCostBits = 51;
  static constexpr int kMostDislike = 4000;

  int room = 0;
  int16_t dislike = 0;
  Obstacle claims = Obstacle::kNone;  // Set if the node has the resources, but not the devices for the shape's claims.
  int64_t cost = 0;

  Score ScoreOf(NodeId node, int pods_to_place) const {
    return {dislike, LeastMisfit(RoomBit(room), pods_to_place), cost, node};
  }
};

// The static filter's answers for all the shapes that differ only in their amounts.
class FilterResult {
 public:
  struct Verdict {
    uint32_t spec_version = 0;
    int16_t dislike = 0;
    Obstacle obstacle = Obstacle::kGone;
  };

  FilterResult(const Ledger& ledger, ShapeRef example) : ledger_(ledger), example_(std::move(example)) {}

  const Shape& example() const { return *example_; }
  const Verdict& At(NodeId node);
  // By node. O(1) unless some node has changed.
  std::span<const Verdict> All();

 private:
  const Ledger& ledger_;
  ShapeRef example_;
  std::vector<Verdict> verdicts_;
  uint64_t spec_changes_ = 0;
};

// Requires: the shape's claims are prepared.
NodeFit FitOn(Ledger& ledger, const Packing& packing, NodeId node, const Shape& shape,
              const FilterResult::Verdict& verdict);
// How many pods of the shape the node could take with nothing else on it, whether or not it suits them.
int RoomIfEmpty(Ledger& ledger, NodeId node, const Shape& shape);

}  // namespace muster
