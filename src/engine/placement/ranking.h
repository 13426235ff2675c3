#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/placement/node_fit.h"

namespace muster {

// Every node's fit for one shape, under a tree of bounds, so that finding the best node costs about O(log nodes).
class Ranking {
 public:
  using Accept = std::function<bool(NodeId)>;

  // Empties it.
  void Reset(size_t nodes);
  void Store(NodeId node, const NodeFit& fit);

  size_t size() const { return rooms_.size(); }
  int64_t room() const { return room_; }
  int RoomOn(NodeId node) const { return rooms_[Index(node)]; }
  Obstacle ClaimsObstacleOn(NodeId node) const { return claims_[Index(node)]; }
  NodeFit At(NodeId node) const;
  // With `accept`, the best of the nodes that it accepts. It is asked in about the order of their scores.
  std::optional<Score> Best(int pods_to_place, const Accept* accept = nullptr) const;

 private:
  static constexpr size_t kFanOut = 16;
  static constexpr int64_t kCosts = int64_t{1} << NodeFit::kCostBits;
  static constexpr int64_t kNoRoom = std::numeric_limits<int64_t>::max();

  // Lower bounds for the scores of kFanOut nodes, or of as many groups of the level below.
  struct alignas(64) Bounds {
    Bounds() { keys.fill(kNoRoom); }

    std::array<int64_t, kFanOut> keys;      // The least dislike, and in the low bits the least cost that goes with it.
    std::array<uint64_t, kFanOut> rooms{};  // The RoomBit of every node.
  };

  void SetBound(size_t index, int64_t key, uint64_t rooms);
  // Makes the group's item in the level above exact.
  void Summarise(size_t level, size_t group) const;
  static Score Unpack(int64_t key, int misfit, size_t node) {
    return {static_cast<int>(key >> NodeFit::kCostBits), misfit, (key & (kCosts - 1)) - kCosts / 2,
            static_cast<NodeId>(node)};
  }
  void Search(size_t level, size_t group, int pods, const Accept* accept, std::optional<Score>& best) const;

  std::vector<int> rooms_;
  std::vector<Obstacle> claims_;
  // The first is of the nodes themselves; the last has one group. Keys are exact. Above the first level, rooms may have
  // bits that no node has any more, which Search clears as it passes.
  mutable std::vector<std::vector<Bounds>> levels_;
  int64_t room_ = 0;
};

}  // namespace muster
