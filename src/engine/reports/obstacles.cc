#include "engine/reports/obstacles.h"

#include <algorithm>
#include <optional>

namespace muster {
namespace {

// Reading a row takes a nanosecond or two, and going through a node's GPUs a hundred.
constexpr size_t kMostRowsRead = 8192;
constexpr size_t kMostNodesExamined = 256;

std::string ObstaclePhrase(size_t obstacle, const Shape& shape, const ResourceNames& names) {
  if (obstacle < Ranking::kHeld) return std::string(Describe(static_cast<Unsuited>(obstacle)));
  if (obstacle == Ranking::kHeld) return "are held for other work";
  if (obstacle == Ranking::kLacksDevices) return "lack GPUs";
  const ResourceId resource = shape.requests[obstacle - Ranking::kLacksRequest].resource;
  if (resource == kPodsId) return "have too many pods";
  return "lack " + (resource == kGpuId ? "GPUs" : resource == kCpuId ? "CPU" : names.name(resource));
}

// Why a node that has GPUs has none for the shape even when idle. Empty if it just has too few.
std::string_view WhyOtherGpus(const NodeState& node, const Shape& shape) {
  const GpuRequest& direct = shape.direct_gpus();
  if (direct.count == 0) {
    if (node.empty.amounts[kGpuId] > 0) return {};
    if (!node.devices.empty()) return "serve GPUs only on the direct route";
    return node.supplied.Get(kDraGpus) > 0 ? "serve GPUs only to resource claims" : "";
  }
  if (std::ssize(node.devices) < direct.count || DeviceRoom(node, node.empty, shape) > 0) return {};
  const auto enough = [&](auto will_do) { return std::ranges::count_if(node.devices, will_do) >= direct.count; };
  if (!enough([](const DirectGpu& gpu) { return gpu.usable; })) return "lack GPUs that are not quarantined or cordoned";
  if (!enough([&](const DirectGpu& gpu) { return gpu.memory >= direct.memory; })) return "lack GPUs with enough memory";
  return "lack GPUs of that kind";
}

void TellOtherGpusApart(const Ledger& ledger, const Ranking& ranking, const Shape& shape, Obstacles& found) {
  ForEachNode(nullptr, ledger.nodes().size(), [&](NodeId node) {
    const Ranking::Row& row = ranking.row(node);
    if (!row.suited() || row.room_if_empty > 0) return;
    const bool lacks_gpus = row.obstacle == Ranking::kLacksDevices ||
                            (row.obstacle >= Ranking::kLacksRequest &&
                             shape.requests[row.obstacle - Ranking::kLacksRequest].resource == kGpuId);
    const std::string_view why = lacks_gpus ? WhyOtherGpus(ledger.state(node), shape) : "";
    if (why.empty()) return;
    --found.counts["lack GPUs"];
    ++found.counts[std::string(why)];
    found.other_gpus = true;
  });
}

// The request that limits the node to `room` pods. Nothing if its GPUs do, which goes without saying.
std::optional<size_t> LimitingRequest(const NodeState& node, const Shape& shape, int room) {
  const auto limits = [&](const Need& need) { return node.free.amounts[need.resource] / need.amount <= room; };
  const int64_t gpus = shape.Request(kGpuId);
  if (DeviceRoom(node, node.free, shape) <= room || (gpus > 0 && limits({kGpuId, gpus}))) return std::nullopt;
  const auto need = std::ranges::find_if(shape.requests, limits);
  return need == shape.requests.end() ? std::nullopt : std::optional<size_t>(need - shape.requests.begin());
}

// Fewer nodes have room than the gang has members, or it would not be short.
void CountLimits(const Ledger& ledger, const Ranking& ranking, const Shape& shape, Obstacles& found) {
  std::vector<int> limited(shape.requests.size());
  int unseen = ranking.census()[Index(Unsuited::kNo)];
  for (size_t i = 0; unseen > 0; ++i) {
    const int room = ranking.row(NodeId(i)).room;
    if (room == 0) continue;
    --unseen;
    if (const std::optional<size_t> request = LimitingRequest(ledger.state(NodeId(i)), shape, room))
      ++limited[*request];
  }
  for (size_t i = 0; i < limited.size(); ++i) {
    if (limited[i] == 0) continue;
    found.lacking[i] = true;
    found.counts[""] -= limited[i];
    found.counts[ObstaclePhrase(Ranking::kLacksRequest + i, shape, ledger.resources()) + " for more"] = limited[i];
  }
}

}  // namespace

Obstacles FindObstacles(Cluster& cluster, const ShapeRef& shape, bool for_more) {
  const Ranking& ranking = cluster.rankings.For(shape);
  const std::vector<int>& census = ranking.census();
  Obstacles found{.other_gpus = census[Index(Unsuited::kNoDirectRoute)] > 0};
  for (size_t obstacle = 0; obstacle < census.size(); ++obstacle) {
    if (obstacle >= Ranking::kLacksRequest) found.lacking.push_back(census[obstacle] > 0);
    if (census[obstacle] > 0 && obstacle != Index(Unsuited::kGone))
      found.counts[ObstaclePhrase(obstacle, *shape, cluster.ledger.resources())] += census[obstacle];
  }
  const size_t nodes = cluster.ledger.nodes().size();
  if (shape->gpu_milli > 0 && (nodes <= kMostNodesExamined || ranking.room_if_empty() == 0))
    TellOtherGpusApart(cluster.ledger, ranking, *shape, found);
  if (for_more && nodes <= kMostRowsRead) CountLimits(cluster.ledger, ranking, *shape, found);
  return found;
}

}  // namespace muster
