#include "engine/placement/rankings.h"

#include <algorithm>
#include <vector>

#include "engine/base/work_meter.h"
#include "engine/nodes/node_filter.h"

namespace muster {

Rankings::Known& Rankings::Use(const ShapeRef& shape) {
  constexpr size_t kMostFilters = 32;
  std::unique_ptr<Known>& known = known_[shape.get()];
  if (!known) {
    const auto filter =
        std::ranges::find_if(filters_, [&](const auto& other) { return FilterAlike(other->example(), *shape); });
    if (filter == filters_.end()) {
      filters_.push_front(std::make_shared<FilterResult>(ledger_, shape));
      if (filters_.size() > kMostFilters) filters_.pop_back();
    } else {
      filters_.splice(filters_.begin(), filters_, filter);
    }
    known = std::make_unique<Known>(Known{shape, NodeIndex::Gpus::NeededBy(*shape), filters_.front()});
  }
  known->last_used = ++uses_;
  if (shape->claims.unallocated) {
    const WorkMeter::Limit unlimited(ledger_.work(), INT32_MAX);
    ledger_.devices().claim_sets().Prepare(*shape->claims.unallocated);
  }
  return *known;
}

uint64_t Rankings::EpochOf(const Shape& shape) const {
  return packing_.epoch() + (shape.claims.unallocated ? ledger_.devices().version() : 0);
}

// A ranking costs about what it takes to try every node once, so it is made when scans have cost that much.
const Ranking* Rankings::RankingIfWorthIt(Known& known, Scope scope) {
  const bool scans_are_dear = !scope && !GoesByDigest(*known.shape);
  if (!known.ranking && !scans_are_dear && known.scan_work < static_cast<int64_t>(ledger_.nodes().size()))
    return nullptr;
  CatchUp(known, /*may_pause=*/false);
  return known.ranking.get();
}

bool Rankings::Prepare(const ShapeRef& shape) {
  if (!shape->claims.unallocated) return true;
  return ledger_.devices().claim_sets().Prepare(*shape->claims.unallocated) && CatchUp(Use(shape), /*may_pause=*/true);
}

const Ranking& Rankings::RankingOf(const ShapeRef& shape) {
  Known& known = Use(shape);
  CatchUp(known, /*may_pause=*/false);
  return *known.ranking;
}

bool Rankings::CatchUp(Known& known, bool may_pause) {
  const size_t nodes = ledger_.nodes().size();
  const bool is_new = !known.ranking;
  if (is_new) {
    known.ranking = std::make_unique<Ranking>();
    ++rankings_;
  }
  std::optional<std::span<const NodeId>> changes = ledger_.ChangesSince(known.ledger_version);
  if (is_new || !changes || known.epoch != EpochOf(*known.shape) || known.ranking->size() != nodes) {
    known.ranking->Reset(nodes);
    known.epoch = EpochOf(*known.shape);
    known.ledger_version = ledger_.version();
    known.built = 0;
    changes.emplace();
  }
  if (changes->empty() && known.built == nodes) return true;

  const std::span<const NodeIndex::Brief> briefs = index_.Briefs();
  for (NodeId node : *changes) {
    if (may_pause && ledger_.work().exhausted()) return false;
    // A node that changed several times is looked at once, at its last change.
    if (ledger_.last_change(node) == ++known.ledger_version) Evaluate(known, node, briefs[Index(node)]);
  }
  for (; known.built < nodes; ++known.built) {
    if (may_pause && ledger_.work().exhausted()) return false;
    Evaluate(known, static_cast<NodeId>(known.built), briefs[known.built]);
  }
  return true;
}

void Rankings::Evaluate(Known& known, NodeId node, const NodeIndex::Brief& brief) {
  if (brief.free.Cover(known.needed)) {
    known.ranking->Store(node, FitOn(ledger_, packing_, node, *known.shape, known.filter->At(node)));
  } else if (known.ranking->RoomOn(node) > 0 || known.shape->claims.unallocated) {
    known.ranking->Store(node, {});
  }
}

NodeFit Rankings::At(const ShapeRef& shape, NodeId node) {
  return FitOn(ledger_, packing_, node, *shape, Use(shape).filter->At(node));
}

std::optional<Score> Rankings::Best(const ShapeRef& shape, int pods_to_place, Scope scope) {
  if (const Ranking* ranking = scope ? nullptr : RankingIfWorthIt(Use(shape), scope))
    return ranking->Best(pods_to_place);
  std::optional<Score> best;
  ForEachFit(shape, scope, [&](NodeId node, const NodeFit& fit) {
    if (const Score score = fit.ScoreOf(node, pods_to_place); !best || score < *best) best = score;
    return true;
  });
  return best;
}

int64_t Rankings::Room(const ShapeRef& shape, Scope scope, int64_t enough) {
  if (const Ranking* ranking = scope ? nullptr : RankingIfWorthIt(Use(shape), scope)) return ranking->room();
  int64_t room = 0;
  ForEachFit(shape, scope, [&](NodeId /*node*/, const NodeFit& fit) { return (room += fit.room) < enough; });
  return room;
}

const Rankings::EmptyRoom& Rankings::RoomWhenEmpty(const ShapeRef& shape) {
  Known& known = Use(shape);
  const uint64_t version = ledger_.spec_changes() + (shape->claims.unallocated ? ledger_.devices().version() : 0);
  if (std::exchange(known.empty_room_at, version) == version) return known.empty_room;
  known.empty_room = {};
  const std::span<const FilterResult::Verdict> verdicts = known.filter->All();
  const std::span<const size_t> digests = index_.Digests();
  int room = 0;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    if (i == 0 || digests[i] != digests[i - 1] || !GoesByDigest(*shape)) {
      ledger_.work().Spend(1);
      room = RoomIfEmpty(ledger_, static_cast<NodeId>(i), *shape);
    }
    known.empty_room.large_enough_nodes += room > 0 ? 1 : 0;
    known.empty_room.on_suited_nodes += verdicts[i].obstacle == Obstacle::kNone ? room : 0;
  }
  return known.empty_room;
}

void Rankings::Trim() {
  constexpr size_t kMostShapes = 2048;
  // About 8 MiB of rankings, but enough of them for a cluster's usual shapes.
  const size_t most_rankings = std::clamp<size_t>(400'000 / (ledger_.nodes().size() + 1), 64, 512);
  const bool too_many_shapes = known_.size() > kMostShapes;
  if (!too_many_shapes && rankings_ <= most_rankings) return;
  std::vector<uint64_t> uses;
  for (const auto& [shape, known] : known_) {
    if (too_many_shapes || known->ranking) uses.push_back(known->last_used);
  }
  const auto oldest_kept = uses.end() - static_cast<ptrdiff_t>((too_many_shapes ? kMostShapes : most_rankings) * 3 / 4);
  std::ranges::nth_element(uses, oldest_kept);
  boost::unordered::erase_if(known_, [&](const auto& item) {
    if (item.second->last_used >= *oldest_kept) return false;
    rankings_ -= item.second->ranking ? 1 : 0;
    return true;
  });
}

}  // namespace muster
