#include "engine/placement/ranking.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace muster {
namespace {

constexpr int kRoomBits = 64;
constexpr size_t kMostRankings = 512;

uint64_t RoomBit(int room) { return room == 0 ? 0 : uint64_t{1} << (std::min(room, kRoomBits) - 1); }

// The least misfit among the rooms whose bits are set. A lone pod leaves the choice to the packing cost.
int LeastMisfit(uint64_t rooms, int pods) {
  if (pods <= 1) return 0;
  const uint64_t enough = rooms >> (std::min(pods, kRoomBits) - 1);
  return enough != 0 ? std::countr_zero(enough) : kRoomBits + std::countl_zero(rooms);
}

// `device_room` is of what is free.
size_t ObstacleOn(const NodeState& node, const Shape& shape, int device_room) {
  if (node.held_entries > 0) {
    if (Room(node, node.unheld, shape) > 0) return Ranking::kHeld;
    device_room = DeviceRoom(node, node.unheld, shape);
  }
  if (device_room == 0) return Ranking::kLacksDevices;
  const auto lacking = std::ranges::find_if(
      shape.requests, [&](const Need& need) { return node.unheld.amounts[need.resource] < need.amount; });
  return std::min<size_t>(Ranking::kLacksRequest + (lacking - shape.requests.begin()), UINT8_MAX);
}

}  // namespace

Merit Ranking::Unpack(int64_t key, int misfit, size_t node) {
  constexpr int64_t kCosts = int64_t{1} << kCostBits;
  return {static_cast<int>(key >> kCostBits), misfit, 0, (key & (kCosts - 1)) - kCosts / 2, static_cast<NodeId>(node)};
}

Merit Ranking::MeritOf(NodeId node, int pods_to_place, int most_room) const {
  return Unpack(levels_[0][Index(node) / kFanOut].keys[Index(node) % kFanOut],
                LeastMisfit(RoomBit(std::min(row(node).room, most_room)), pods_to_place), Index(node));
}

std::optional<Merit> Ranking::Best(int pods_to_place) const {
  if (room_ == 0) return std::nullopt;
  std::optional<Merit> best;
  if (pods_to_place > 1) {
    Search(levels_.size() - 1, 0, pods_to_place, best);
    return best;
  }
  // With no misfit the bounds are exact, and lead straight down.
  size_t index = 0;
  for (size_t level = levels_.size(); level > 0; --level) {
    const auto& keys = levels_[level - 1][index].keys;
    index = index * kFanOut + (std::ranges::min_element(keys) - keys.begin());
  }
  return MeritOf(static_cast<NodeId>(index), pods_to_place);
}

// Branch and bound: the most promising child first, then any other that could still beat what it gave.
void Ranking::Search(size_t level, size_t group, int pods, std::optional<Merit>& best) const {
  const size_t nodes_per_child = size_t{1} << (std::countr_zero(kFanOut) * level);
  const Group& children = levels_[level][group];
  Merit bounds[kFanOut];
  size_t open = 0;
  for (size_t i = 0; i < kFanOut; ++i) {
    if (children.rooms[i] == 0) continue;
    bounds[open] =
        Unpack(children.keys[i], LeastMisfit(children.rooms[i], pods), (group * kFanOut + i) * nodes_per_child);
    if (!best || bounds[open] < *best) ++open;
  }
  while (open > 0) {
    Merit* const next = std::min_element(bounds, bounds + open);
    if (best && *next >= *best) return;
    if (level == 0) {
      best = *next;
      return;
    }
    Search(level - 1, Index(next->node) / nodes_per_child, pods, best);
    Summarise(level - 1, Index(next->node) / nodes_per_child);
    *next = bounds[--open];
  }
}

// Most changes neither make nor unmake the best of a group, and so need no look at its other items.
void Ranking::SetBound(size_t index, int64_t key, uint64_t rooms) {
  Group& leaves = levels_[0][index / kFanOut];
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
  const Group& children = levels_[level][group];
  int64_t key = kNoRoom;
  uint64_t rooms = 0;
  for (size_t i = 0; i < kFanOut; ++i) {
    key = std::min(key, children.keys[i]);
    rooms |= children.rooms[i];
  }
  levels_[level + 1][group / kFanOut].keys[group % kFanOut] = key;
  levels_[level + 1][group / kFanOut].rooms[group % kFanOut] = rooms;
}

void Ranking::Reset(size_t nodes) {
  census_[static_cast<size_t>(Unsuited::kGone)] += static_cast<int>(nodes - rows_.size());
  rows_.resize(nodes);
  levels_.clear();
  do {
    nodes = (nodes + kFanOut - 1) / kFanOut;
    levels_.emplace_back(nodes);
  } while (nodes > 1);
}

void Ranking::Store(NodeId node, const Row& row, int64_t cost) {
  Count(std::exchange(rows_[Index(node)], row), -1);
  Count(row, +1);
  constexpr int64_t kCosts = int64_t{1} << kCostBits;
  SetBound(Index(node), row.room > 0 ? row.dislike * kCosts + kCosts / 2 + cost : kNoRoom, RoomBit(row.room));
}

void Ranking::Count(const Row& row, int sign) {
  room_ += sign * row.room;
  if (row.suited()) room_if_empty_ += sign * row.room_if_empty;
  if (row.room_if_empty > 0) large_enough_nodes_ += sign;
  census_[row.obstacle] += sign;
}

const Ranking& Rankings::For(const ShapeRef& shape) {
  std::unique_ptr<Ranking>& slot = rankings_[shape.get()];
  const bool is_new = !slot;
  if (is_new) {
    slot = std::make_unique<Ranking>();
    slot->shape_ = shape;
    slot->census_.resize(Ranking::kLacksRequest + shape->requests.size());
  }
  Ranking& ranking = *slot;
  ranking.last_used_ = ++uses_;
  const std::optional<std::span<const NodeId>> changes = ledger_.ChangesSince(ranking.ledger_version_);
  if (is_new || !changes || ranking.epoch_ != packing_.epoch() || ranking.rows_.size() != ledger_.nodes().size()) {
    Rebuild(ranking);
    return ranking;
  }
  // On a large cluster the time goes to waiting for memory, so ask for all of it at once.
  for (NodeId node : *changes) {
    __builtin_prefetch(&ranking.rows_[Index(node)]);
    const Ranking::Group& group = ranking.levels_[0][Index(node) / Ranking::kFanOut];
    __builtin_prefetch(&group.keys[Index(node) % Ranking::kFanOut]);
    __builtin_prefetch(&group.rooms[Index(node) % Ranking::kFanOut]);
  }
  for (NodeId node : *changes) {
    // A node that changed several times is looked at once, at its last change.
    if (ledger_.state(node).last_change == ++ranking.ledger_version_) Evaluate(ranking, node);
  }
  return ranking;
}

void Rankings::Rebuild(Ranking& ranking) const {
  ranking.Reset(ledger_.nodes().size());
  for (size_t i = 0; i < ranking.rows_.size(); ++i) Evaluate(ranking, static_cast<NodeId>(i));
  ranking.ledger_version_ = ledger_.version();
  ranking.epoch_ = packing_.epoch();
}

void Rankings::Evaluate(Ranking& ranking, NodeId node) const {
  const NodeState& state = ledger_.state(node);
  const Shape& shape = *ranking.shape_;
  Ranking::Row row = ranking.row(node);
  if (row.spec_version != state.spec_version || state.has_suspect_gpu) {
    const Suitability suitability = Judge(ledger_, settings_, node, shape);
    const int wastes_devices = state.has_devices && !shape.uses_devices ? 1 : 0;
    row.spec_version = state.spec_version;
    row.unsuited = suitability.unsuited;
    row.dislike = static_cast<int16_t>(-2 * std::clamp(suitability.preference, -16'000, 16'000) + wastes_devices);
    row.room_if_empty = row.unsuited == Unsuited::kGone ? 0 : Room(state, state.empty, shape);
  }
  const int device_room = row.suited() ? DeviceRoom(state, state.free, shape) : 0;
  row.room = RoomWithin(device_room, state.free, shape);
  row.obstacle =
      static_cast<uint8_t>(row.suited() && row.room == 0 ? ObstacleOn(state, shape, device_room) : Index(row.unsuited));
  ranking.Store(node, row, row.room > 0 ? packing_.Cost(node, shape) : 0);
}

void Rankings::Trim() {
  if (rankings_.size() <= kMostRankings) return;
  std::vector<uint64_t> uses;
  uses.reserve(rankings_.size());
  for (const auto& [shape, ranking] : rankings_) uses.push_back(ranking->last_used_);
  const auto oldest_kept = uses.end() - kMostRankings * 7 / 8;
  std::ranges::nth_element(uses, oldest_kept);
  boost::unordered::erase_if(rankings_, [&](const auto& item) { return item.second->last_used_ < *oldest_kept; });
}

}  // namespace muster
