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

size_t ObstacleOn(const NodeState& node, const Shape& shape) {
  if (node.held_entries > 0 && Room(node, node.unheld, shape) > 0) return Ranking::kHeld;
  if (DeviceRoom(node, node.unheld, shape) == 0) return Ranking::kLacksDevices;
  const auto lacking = std::ranges::find_if(
      shape.requests, [&](const Need& need) { return node.unheld.amounts[need.resource] < need.amount; });
  return std::min<size_t>(Ranking::kLacksRequest + (lacking - shape.requests.begin()), UINT8_MAX);
}

}  // namespace

Merit Ranking::MeritOf(NodeId node, int pods_to_place, int most_room) const {
  const Row& at = row(node);
  return {at.dislike, LeastMisfit(RoomBit(std::min(at.room, most_room)), pods_to_place), 0, at.cost, node};
}

std::optional<Merit> Ranking::Best(int pods_to_place) const {
  std::optional<Merit> best;
  if (room_ > 0) Search(levels_.size() - 1, 0, pods_to_place, best);
  return best;
}

// Branch and bound: the most promising child first, then any other that could still beat what it gave.
void Ranking::Search(size_t level, size_t index, int pods, std::optional<Merit>& best) const {
  const size_t nodes_per_child = size_t{1} << (std::countr_zero(kFanOut) * level);
  Merit bounds[kFanOut];
  size_t open = 0;
  for (size_t i = index * kFanOut; i < std::min((index + 1) * kFanOut, Children(level)); ++i) {
    const Summary child = Child(level, i);
    if (child.rooms == 0) continue;
    bounds[open++] = {child.dislike, LeastMisfit(child.rooms, pods), 0, child.cost,
                      static_cast<NodeId>(i * nodes_per_child)};
  }
  while (open > 0) {
    Merit* const next = std::min_element(bounds, bounds + open);
    if (best && *next >= *best) return;
    if (level == 0) {
      best = *next;
      return;
    }
    Search(level - 1, Index(next->node) / nodes_per_child, pods, best);
    *next = bounds[--open];
  }
}

Ranking::Summary Ranking::Child(size_t level, size_t index) const {
  if (level > 0) return levels_[level - 1][index];
  return {RoomBit(rows_[index].room), rows_[index].dislike, rows_[index].cost};
}

bool Ranking::Summarise(size_t level, size_t index) {
  Summary summary;
  for (size_t i = index * kFanOut; i < std::min((index + 1) * kFanOut, Children(level)); ++i) {
    const Summary child = Child(level, i);
    if (child.rooms == 0) continue;
    if (summary.rooms == 0 || std::tie(child.dislike, child.cost) < std::tie(summary.dislike, summary.cost)) {
      summary.dislike = child.dislike;
      summary.cost = child.cost;
    }
    summary.rooms |= child.rooms;
  }
  return std::exchange(levels_[level][index], summary) != summary;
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

bool Ranking::Store(NodeId node, const Row& row) {
  const Row old = std::exchange(rows_[Index(node)], row);
  Count(old, -1);
  Count(row, +1);
  return old.room > 0 || row.room > 0;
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
  for (NodeId node : *changes) {
    // A node that changed several times is looked at once, at its last change.
    if (ledger_.state(node).last_change != ++ranking.ledger_version_) continue;
    bool stale = ranking.Store(node, Evaluate(ranking, node));
    size_t index = Index(node);
    for (size_t level = 0; stale && level < ranking.levels_.size(); ++level) {
      index /= Ranking::kFanOut;
      stale = ranking.Summarise(level, index);
    }
  }
  return ranking;
}

void Rankings::Rebuild(Ranking& ranking) const {
  ranking.Reset(ledger_.nodes().size());
  for (size_t i = 0; i < ranking.rows_.size(); ++i) {
    ranking.Store(static_cast<NodeId>(i), Evaluate(ranking, static_cast<NodeId>(i)));
  }
  for (size_t level = 0; level < ranking.levels_.size(); ++level) {
    for (size_t i = 0; i < ranking.levels_[level].size(); ++i) ranking.Summarise(level, i);
  }
  ranking.ledger_version_ = ledger_.version();
  ranking.epoch_ = packing_.epoch();
}

Ranking::Row Rankings::Evaluate(const Ranking& ranking, NodeId node) const {
  const NodeState& state = ledger_.state(node);
  const Shape& shape = *ranking.shape_;
  Ranking::Row row = ranking.row(node);
  if (row.spec_version != state.spec_version) {
    const Suitability suitability = Judge(ledger_, settings_, node, shape);
    const int wastes_devices = state.has_devices && !shape.uses_devices ? 1 : 0;
    row.spec_version = state.spec_version;
    row.unsuited = suitability.unsuited;
    row.dislike = static_cast<int16_t>(-2 * std::clamp(suitability.preference, -16'000, 16'000) + wastes_devices);
    row.room_if_empty = row.unsuited == Unsuited::kGone ? 0 : Room(state, state.empty, shape);
  }
  row.room = row.suited() ? Room(state, state.free, shape) : 0;
  row.cost = row.room > 0 ? packing_.Cost(node, shape) : 0;
  row.obstacle = static_cast<uint8_t>(row.suited() && row.room == 0 ? ObstacleOn(state, shape) : Index(row.unsuited));
  return row;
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
