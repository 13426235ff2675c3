#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <compare>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "engine/placement/node_filter.h"
#include "engine/placement/packing.h"

namespace muster {

// How good a node is for the next pod of a gang; lower is better.
struct Merit {
  int dislike = 0;  // Twice the negated preference, plus 1 for a pod with no use for the node's GPUs.
  int misfit = 0;   // Against the number of pods still to place: the least that holds them all, else the most.
  int slack = 0;    // As NodeCheck::Slack.
  int64_t cost = 0;
  NodeId node{};

  auto operator<=>(const Merit&) const = default;
};

// Every node's room and merit for one shape. It follows the ledger's log, so its upkeep costs O(nodes changed) and
// finding the best node about O(log nodes).
class Ranking {
 public:
  // What keeps a pod off a node: an Unsuited, then these, then one code for each of the shape's requests.
  static constexpr size_t kHeld = static_cast<size_t>(Unsuited::kCount);
  static constexpr size_t kLacksDevices = kHeld + 1;
  static constexpr size_t kLacksRequest = kHeld + 2;

  struct Row {
    int32_t room = 0;
    int32_t room_if_empty = 0;  // Whether or not the node is suited.
    uint32_t spec_version = 0;
    int16_t dislike = 0;
    Unsuited unsuited = Unsuited::kGone;
    uint8_t obstacle = static_cast<uint8_t>(Unsuited::kGone);

    bool suited() const { return unsuited == Unsuited::kNo; }
  };

  const Row& row(NodeId node) const { return rows_[Index(node)]; }
  // Requires: the node has room, and `most_room`, a limit that the rules set, is positive.
  Merit MeritOf(NodeId node, int pods_to_place, int most_room = std::numeric_limits<int>::max()) const;
  std::optional<Merit> Best(int pods_to_place) const;

  int64_t room() const { return room_; }
  int64_t room_if_empty() const { return room_if_empty_; }  // On suited nodes.
  int large_enough_nodes() const { return large_enough_nodes_; }
  // The number of nodes with each obstacle; those with room are at 0.
  const std::vector<int>& census() const { return census_; }

 private:
  friend class Rankings;
  static constexpr size_t kFanOut = 16;
  static constexpr int kCostBits = 41;
  static constexpr int64_t kNoRoom = std::numeric_limits<int64_t>::max();

  // Lower bounds for the merits of kFanOut nodes, or of as many groups of the level below.
  struct alignas(64) Group {
    Group() { keys.fill(kNoRoom); }

    std::array<int64_t, kFanOut> keys;      // The least dislike, and in the low bits the least cost that goes with it.
    std::array<uint64_t, kFanOut> rooms{};  // Bit n: some node has room for n + 1, the last bit standing for any more.
  };

  void Reset(size_t nodes);
  void Store(NodeId node, const Row& row, int64_t cost);
  void SetBound(size_t index, int64_t key, uint64_t rooms);
  // Makes the group's item in the level above exact.
  void Summarise(size_t level, size_t group) const;
  void Count(const Row& row, int sign);
  static Merit Unpack(int64_t key, int misfit, size_t node);
  void Search(size_t level, size_t group, int pods, std::optional<Merit>& best) const;

  ShapeRef shape_;
  std::vector<Row> rows_;
  // The first is of the nodes themselves; the last has one group. Keys are exact. Above the first level, rooms may have
  // bits that no node has any more, which Search clears as it passes.
  mutable std::vector<std::vector<Group>> levels_;
  int64_t room_ = 0;
  int64_t room_if_empty_ = 0;
  int large_enough_nodes_ = 0;
  std::vector<int> census_;
  uint64_t ledger_version_ = 0;
  uint64_t epoch_ = 0;
  uint64_t last_used_ = 0;
};

// The rankings of the shapes in recent use.
class Rankings {
 public:
  Rankings(const Ledger& ledger, const Settings& settings, const Packing& packing)
      : ledger_(ledger), settings_(settings), packing_(packing) {}

  // Up to date until the ledger next changes; valid until Trim.
  const Ranking& For(const ShapeRef& shape);
  // Bounds memory by dropping the rankings used longest ago.
  void Trim();

 private:
  void Rebuild(Ranking& ranking) const;
  void Evaluate(Ranking& ranking, NodeId node) const;

  const Ledger& ledger_;
  const Settings& settings_;
  const Packing& packing_;
  boost::unordered_flat_map<const Shape*, std::unique_ptr<Ranking>> rankings_;
  uint64_t uses_ = 0;
};

}  // namespace muster
