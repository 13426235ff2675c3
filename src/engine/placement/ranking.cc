#include "engine/placement/ranking.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace muster {

void Ranking::Reset(size_t nodes) {
  rooms_.assign(nodes, 0);
  claims_.assign(nodes, Obstacle::kNone);
  room_ = 0;
  levels_.clear();
  do {
    nodes = (nodes + kFanOut - 1) / kFanOut;
    levels_.emplace_back(nodes);
  } while (nodes > 1);
}

void Ranking::Store(NodeId node, const NodeFit& fit) {
  const int before = std::exchange(rooms_[Index(node)], fit.room);
  room_ += fit.room - before;
  claims_[Index(node)] = fit.claims;
  if (before > 0 || fit.room > 0)
    SetBound(Index(node), fit.room > 0 ? fit.dislike * kCosts + kCosts / 2 + fit.cost : kNoRoom, RoomBit(fit.room));
}

NodeFit Ranking::At(NodeId node) const {
  if (RoomOn(node) == 0) return {.claims = ClaimsObstacleOn(node)};
  const Score score = Unpack(levels_[0][Index(node) / kFanOut].keys[Index(node) % kFanOut], 0, 0);
  return {.room = RoomOn(node), .dislike = static_cast<int16_t>(score.dislike), .cost = score.cost};
}

std::optional<Score> Ranking::Best(int pods_to_place, const Accept* accept) const {
  if (room_ == 0) return std::nullopt;
  std::optional<Score> best;
  if (pods_to_place > 1 || accept) {
    Search(levels_.size() - 1, 0, pods_to_place, accept, best);
    return best;
  }
  // With no misfit the bounds are exact, and lead straight down.
  size_t index = 0;
  for (size_t level = levels_.size(); level > 0; --level) {
    const auto& keys = levels_[level - 1][index].keys;
    index = index * kFanOut + (std::ranges::min_element(keys) - keys.begin());
  }
  return At(static_cast<NodeId>(index)).ScoreOf(static_cast<NodeId>(index), pods_to_place);
}

// Branch and bound: the most promising child first, then any other that could still beat what it gave.
void Ranking::Search(size_t level, size_t group, int pods, const Accept* accept, std::optional<Score>& best) const {
  const size_t nodes_per_child = size_t{1} << (std::countr_zero(kFanOut) * level);
  const Bounds& children = levels_[level][group];
  Score bounds[kFanOut];
  size_t open = 0;
  for (size_t i = 0; i < kFanOut; ++i) {
    if (children.rooms[i] == 0) continue;
    bounds[open] =
        Unpack(children.keys[i], LeastMisfit(children.rooms[i], pods), (group * kFanOut + i) * nodes_per_child);
    if (!best || bounds[open] < *best) ++open;
  }
  while (open > 0) {
    Score* const next = std::min_element(bounds, bounds + open);
    if (best && *next >= *best) return;
    if (level > 0) {
      Search(level - 1, Index(next->node) / nodes_per_child, pods, accept, best);
      Summarise(level - 1, Index(next->node) / nodes_per_child);
    } else if (!accept || (*accept)(next->node)) {
      best = *next;
      return;
    }
    *next = bounds[--open];
  }
}

// Most changes neither make nor unmake the best of a group, and so need no look at its other items.
void Ranking::SetBound(size_t index, int64_t key, uint64_t rooms) {
  Bounds& leaves = levels_[0][index / kFanOut];
  int64_t old_key = std::exchange(leaves.keys[index % kFanOut], key);
  leaves.rooms[index % kFanOut] = rooms;
  for (size_t level = 1; level < levels_.size(); ++level) {
    index /= kFanOut;
    int64_t& least = levels_[level][index / kFanOut].keys[index % kFanOut];
    uint64_t& all_rooms = levels_[level][index / kFanOut].rooms[index % kFanOut];
    const int64_t old_least = least;
    const bool new_room = (rooms & ~all_rooms) != 0;
    least = std::min(least, key);
    all_rooms |= rooms;
    if (old_key == old_least && key > old_key) Summarise(level - 1, index);
    if (least == old_least && !new_room) return;
    old_key = old_least;
    key = least;
  }
}

void Ranking::Summarise(size_t level, size_t group) const {
  const Bounds& children = levels_[level][group];
  int64_t key = kNoRoom;
  uint64_t rooms = 0;
  for (size_t i = 0; i < kFanOut; ++i) {
    key = std::min(key, children.keys[i]);
    rooms |= children.rooms[i];
  }
  levels_[level + 1][group / kFanOut].keys[group % kFanOut] = key;
  levels_[level + 1][group / kFanOut].rooms[group % kFanOut] = rooms;
}

}  // namespace muster
