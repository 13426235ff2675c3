#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/ledger/ledger.h"
#include "engine/nodes/domains.h"
#include "engine/placement/node_fit.h"
#include "engine/placement/node_index.h"
#include "engine/placement/packing.h"
#include "engine/placement/ranking.h"

namespace muster {

// Answers "where does this shape fit, and how well?". A shape in frequent use gets a Ranking, which follows the
// ledger's log at a cost of O(nodes changed). For any other, the nodes are scanned, and equal nodes are tried once.
// Both ways give the same answers.
class Rankings {
 public:
  Rankings(Ledger& ledger, const Packing& packing) : ledger_(ledger), packing_(packing) {}

  // Does the part of the work that can be long: searches for the shape's devices on every node. False if the work ran
  // out, in which case another call goes on from there. The functions below finish it themselves if they must.
  bool Prepare(const ShapeRef& shape);

  NodeFit At(const ShapeRef& shape, NodeId node);
  // Calls `visit(node, fit)` for each node of the scope that has room, in order, until that returns false.
  template <typename Visit>
  void ForEachFit(const ShapeRef& shape, Scope scope, Visit visit);
  std::optional<Score> Best(const ShapeRef& shape, int pods_to_place, Scope scope = nullptr);
  // Exact if it is less than `enough`.
  int64_t Room(const ShapeRef& shape, Scope scope = nullptr, int64_t enough = INT64_MAX);

  // With nothing running.
  struct EmptyRoom {
    int64_t on_suited_nodes = 0;
    int large_enough_nodes = 0;
  };
  const EmptyRoom& RoomWhenEmpty(const ShapeRef& shape);

  // Each is up to date until the ledger next changes, and valid until Trim. The first makes a ranking if there is none.
  const Ranking& RankingOf(const ShapeRef& shape);
  std::span<const FilterResult::Verdict> Verdicts(const ShapeRef& shape) { return Use(shape).filter->All(); }
  std::span<const size_t> Digests() { return index_.Digests(); }
  // Whether nodes with one digest are equal to the shape.
  static bool GoesByDigest(const Shape& shape) { return !shape.claims.unallocated && !shape.needs_linked_gpus; }

  // Bounds memory by dropping what was used longest ago.
  void Trim();

 private:
  struct Known {
    ShapeRef shape;
    NodeIndex::Gpus needed;
    std::shared_ptr<FilterResult> filter;
    uint64_t last_used = 0;
    int64_t scan_work = 0;  // Spent for want of a ranking.
    std::optional<uint64_t> empty_room_at;
    EmptyRoom empty_room;

    std::unique_ptr<Ranking> ranking;
    uint64_t ledger_version = 0;
    uint64_t epoch = 0;
    size_t built = 0;  // Nodes that the ranking has, while it is being made.
  };

  Known& Use(const ShapeRef& shape);
  uint64_t EpochOf(const Shape& shape) const;
  const Ranking* RankingIfWorthIt(Known& known, Scope scope);
  bool CatchUp(Known& known, bool may_pause);
  void Evaluate(Known& known, NodeId node, const NodeIndex::Brief& brief);

  Ledger& ledger_;
  const Packing& packing_;
  NodeIndex index_{ledger_, packing_};
  boost::unordered_flat_map<const Shape*, std::unique_ptr<Known>> known_;
  std::list<std::shared_ptr<FilterResult>> filters_;  // Most recently matched first.
  size_t rankings_ = 0;
  uint64_t uses_ = 0;
};

template <typename Visit>
void Rankings::ForEachFit(const ShapeRef& shape, Scope scope, Visit visit) {
  Known& known = Use(shape);
  const size_t nodes = scope ? scope->size() : ledger_.nodes().size();
  const auto node_at = [scope](size_t i) { return scope ? (*scope)[i] : static_cast<NodeId>(i); };
  size_t i = 0;
  if (const Ranking* ranking = RankingIfWorthIt(known, scope)) {
    for (; i < nodes && (ranking->RoomOn(node_at(i)) == 0 || visit(node_at(i), ranking->At(node_at(i)))); ++i) {
    }
    return ledger_.work().SpendScan(i);
  }

  const int64_t before = ledger_.work().spent();
  const std::span<const NodeIndex::Brief> briefs = index_.Briefs();
  const std::span<const size_t> digests = index_.Digests();
  const std::span<const FilterResult::Verdict> verdicts = known.filter->All();
  const bool by_digest = GoesByDigest(*shape);
  std::array<std::pair<size_t, NodeFit>, 16> seen{};
  for (; i < nodes; ++i) {
    const NodeId node = node_at(i);
    const FilterResult::Verdict& verdict = verdicts[Index(node)];
    if (!briefs[Index(node)].free.Cover(known.needed) || verdict.obstacle != Obstacle::kNone) continue;
    const size_t digest = digests[Index(node)] + verdict.dislike;
    auto& [seen_digest, fit] = seen[digest % seen.size()];
    if (std::exchange(seen_digest, digest) != digest || !by_digest)
      fit = FitOn(ledger_, packing_, node, *shape, verdict);
    if (fit.room > 0 && !visit(node, fit)) break;
  }
  ledger_.work().SpendScan(i);
  known.scan_work += ledger_.work().spent() - before;
}

}  // namespace muster
