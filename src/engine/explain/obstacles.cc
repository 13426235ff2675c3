#include "engine/explain/obstacles.h"

#include <algorithm>
#include <array>
#include <span>

#include "engine/base/amounts.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/node_fit.h"
#include "engine/placement/ranking.h"
#include "engine/placement/rankings.h"

namespace muster {
namespace {

using Finding = std::pair<Obstacle, ResourceId>;

// Why a node that has GPUs has none for the shape even when idle, or else just that it has too few.
Obstacle WhyNoGpus(const NodeState& node, const Shape& shape) {
  using enum Obstacle;
  const GpuRequest& direct = shape.direct_gpus();
  if (direct.count == 0)
    return node.routes.plugin      ? kLacksGpus
           : node.routes.direct    ? kOnlyDirectGpus
           : node.any_claimed_gpus ? kOnlyClaimedGpus
                                   : kLacksGpus;
  if (std::ssize(node.devices) < direct.count || DeviceRoom(node, node.empty, shape) > 0) return kLacksGpus;
  const auto enough = [&](auto will_do) { return std::ranges::count_if(node.devices, will_do) >= direct.count; };
  if (!enough([](const DirectGpu& gpu) { return gpu.usable || gpu.mig; })) return kLacksSoundGpus;
  return enough([&](const DirectGpu& gpu) { return gpu.memory >= direct.memory; }) ? kLacksGpuKind : kLacksGpuMemory;
}

// The request that limits the node to `room` pods, unless its GPUs do, which goes without saying.
Finding LimitOn(const NodeState& node, const Shape& shape, int room) {
  const auto need = std::ranges::find_if(
      shape.requests, [&](const Need& each) { return node.free.amounts[each.resource] / each.amount <= room; });
  const bool by_gpus = DeviceRoom(node, node.free, shape) <= room || need == shape.requests.end() ||
                       need->resource == kGpuId || need->resource == kClaimedGpuId;
  return by_gpus ? Finding{} : Finding{Obstacle::kLacksResourceForMore, need->resource};
}

// For a node that passes the static filter. `ranking` is set for a shape with claims.
Finding Examine(Ledger& ledger, NodeId id, const Shape& shape, const Ranking* ranking, bool for_more) {
  ledger.work().Spend(4);
  const NodeState& node = ledger.state(id);
  const int room = ranking ? ranking->RoomOn(id) : Room(node, node.free, shape);
  if (room > 0) {
    const Finding limit = for_more ? LimitOn(node, shape, room) : Finding{};
    return for_more && ranking && limit == Finding{} ? Finding{Obstacle::kDevicesInUse, {}} : limit;
  }
  if (ranking && ranking->ClaimsObstacleOn(id) != Obstacle::kNone) return {ranking->ClaimsObstacleOn(id), {}};
  if (ranking && ledger.devices().claim_sets().CopiesIfEmpty(*shape.claims.unallocated, id) == 0)
    return {Obstacle::kNoMatchingDevice, {}};
  const Capacity unheld = node.Unheld();
  if (node.held_allocations > 0 && Room(node, unheld, shape) > 0) return {Obstacle::kHeld, {}};
  const auto lacking = std::ranges::find_if(
      shape.requests, [&](const Need& need) { return unheld.amounts[need.resource] < need.amount; });
  if (DeviceRoom(node, unheld, shape) == 0 || lacking == shape.requests.end() || lacking->resource == kGpuId)
    return {WhyNoGpus(node, shape), {}};
  return lacking->resource == kClaimedGpuId ? Finding{Obstacle::kDevicesInUse, {}}
                                            : Finding{Obstacle::kLacksResource, lacking->resource};
}

}  // namespace

bool Obstacles::OfOtherGpus() const {
  return std::ranges::any_of(counts, [](const auto& item) {
    const Obstacle obstacle = item.first.first;
    return (obstacle >= Obstacle::kNoDirectRoute && obstacle <= Obstacle::kListsGpuResource) ||
           (obstacle >= Obstacle::kOnlyDirectGpus && obstacle <= Obstacle::kNoMatchingDevice);
  });
}

Obstacles FindObstacles(Cluster& cluster, const ShapeRef& shape, bool for_more) {
  Rankings& rankings = cluster.placer.rankings();
  const Ranking* ranking = shape->claims.unallocated ? &rankings.RankingOf(shape) : nullptr;
  const std::span<const FilterResult::Verdict> verdicts = rankings.Verdicts(shape);
  const std::span<const size_t> digests = rankings.Digests();
  cluster.work.SpendScan(2 * verdicts.size());
  Obstacles found;
  // Equal nodes are examined once.
  std::array<std::pair<size_t, int*>, 64> seen{};
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const Obstacle filtered = verdicts[i].obstacle;
    if (filtered == Obstacle::kGone) continue;
    const size_t digest = filtered == Obstacle::kNone ? digests[i] : Index(filtered);
    auto& [seen_digest, count] = seen[digest % seen.size()];
    if (std::exchange(seen_digest, digest) != digest || !count || !Rankings::GoesByDigest(*shape)) {
      count = &found.counts[filtered == Obstacle::kNone
                                ? Examine(cluster.ledger, static_cast<NodeId>(i), *shape, ranking, for_more)
                                : Finding{filtered, {}}];
    }
    ++*count;
  }
  if (!found.counts.contains({Obstacle::kHeld, {}})) return found;
  for (const Hold& hold : cluster.ledger.holds().all()) {
    const auto keeps_it_off = [&](const Placeholder& place) {
      const NodeId node = place.allocation.node;
      return place.allocation.charged && verdicts[Index(node)].obstacle == Obstacle::kNone &&
             Examine(cluster.ledger, node, *shape, ranking, for_more).first == Obstacle::kHeld;
    };
    if (std::ranges::any_of(hold.places, keeps_it_off)) found.holders.insert(hold.owner->Title());
  }
  return found;
}

}  // namespace muster
