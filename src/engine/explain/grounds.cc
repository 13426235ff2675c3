#include "engine/explain/grounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "engine/base/obstacle.h"
#include "engine/explain/node_status.h"
#include "engine/explain/wording.h"
#include "engine/gangs/member.h"
#include "engine/ledger/capacity.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/node_filter.h"
#include "engine/nodes/node_table.h"
#include "engine/placement/group_request.h"

namespace muster {
namespace {

std::string Closeness(const Cluster& cluster, const Gang& gang, const std::set<NodeId>& nodes) {
  if (nodes.size() == 1) return fmt::format("All {} members share one node, so they need no network.", gang.bound);
  const TopologyWish& wish = gang.wishes().topology;
  std::vector<std::string> levels = {wish.required_level, wish.preferred_level};
  levels.insert(levels.end(), cluster.settings.topology_levels.begin(), cluster.settings.topology_levels.end());
  for (const std::string& label : levels) {
    if (label.empty()) continue;
    const Domains& level = cluster.ledger.nodes().DomainsOf(label);
    const int domain = level.of_node[Index(*nodes.begin())];
    const auto inside = [&](NodeId node) { return level.of_node[Index(node)] == domain; };
    if (domain == Domains::kNone || !std::ranges::all_of(nodes, inside)) continue;
    return fmt::format("Its {} nodes share {}={}{}.", nodes.size(), label, level.values[domain],
                       label == wish.required_level    ? ", as it requires"
                       : label == wish.preferred_level ? ", as it prefers"
                                                       : "");
  }
  return fmt::format("It spans {} nodes that share no topology level.", nodes.size());
}

void AddSuitability(const Cluster& cluster, const Member& member, std::vector<std::string>& grounds) {
  int all = 0;
  int suited = 0;
  int less_preferred = 0;
  int shunned = 0;
  const auto judge = [&](NodeId node) { return cluster.ledger.Filter(node, *member.allocation.shape); };
  // Its own preferences alone, without the penalties for a soft taint or a suspect GPU.
  Shape unwary = ToleratingAll(*member.allocation.shape);
  unwary.gpu_milli = 0;
  const auto liking = [&](NodeId node) { return cluster.ledger.Filter(node, unwary).preference; };
  const int own_liking = liking(member.allocation.node);
  const int own_preference = judge(member.allocation.node).preference;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const Suitability verdict = judge(node);
    const NodeState& state = cluster.ledger.state(node);
    all += verdict.obstacle != Obstacle::kGone ? 1 : 0;
    if (verdict.obstacle != Obstacle::kNone || Room(state, state.empty, *member.allocation.shape) == 0) return;
    ++suited;
    if (verdict.preference < own_preference) ++(liking(node) < own_liking ? less_preferred : shunned);
  });
  grounds.push_back(fmt::format("Nodes that are large enough for {} and meet its constraints: {} of {}.",
                                member.pod.ref.name, suited, all));
  if (const Obstacle own = judge(member.allocation.node).obstacle; !Describe(own).empty()) {
    grounds.push_back(fmt::format("Its own is no longer one of them: it is among those that {}.", Describe(own)));
    return;
  }
  if (less_preferred > 0)
    grounds.push_back(fmt::format("Its preferences rank its node above {} of them.", less_preferred));
  if (shunned > 0) grounds.push_back(fmt::format("A suspect GPU or a soft taint counts against {} of them.", shunned));
}

bool IsWhollyFree(const Cluster& cluster, NodeId id) {
  const Node* node = cluster.ledger.nodes().Get(id);
  const NodeState& state = cluster.ledger.state(id);
  if (!node || !WhyOutOfService(*node).empty() || !cluster.settings.node_pool.Matches(node->labels)) return false;
  if (const GpuNode* inventory = state.inventory) {
    if (!inventory->cordoned.empty() || std::ranges::count(inventory->gpus, GpuHealth::kQuarantined, &Gpu::health) > 0)
      return false;
  }
  const int64_t has = state.GpuMilli(state.empty);
  return has > 0 && state.GpuMilli(state.free) == has;
}

void AddPacking(const Cluster& cluster, const std::set<NodeId>& nodes, std::vector<std::string>& grounds) {
  int64_t total = 0;
  int64_t free = 0;
  int idle_nodes = 0;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const NodeState& state = cluster.ledger.state(node);
    const int64_t has = state.GpuMilli(state.empty);
    const int64_t left = state.GpuMilli(state.Unheld());
    idle_nodes += !nodes.contains(node) && IsWhollyFree(cluster, node) ? 1 : 0;
    total += nodes.contains(node) ? has : 0;
    free += nodes.contains(node) ? left : 0;
  });
  if (total == 0) return;
  grounds.push_back(fmt::format("Work is packed: {} of the {} GPUs there are in use, and {} other {} wholly free.",
                                static_cast<double>(total - free) / kWholeGpu, total / kWholeGpu, idle_nodes,
                                idle_nodes == 1 ? "node is" : "nodes are"));
}

}  // namespace

Shape ToleratingAll(Shape shape) {
  Demands demands = *shape.demands;
  demands.tolerations = {{.any_value = true}};
  shape.demands = std::make_shared<const Demands>(std::move(demands));
  return shape;
}

std::vector<std::string> GroundsFor(Cluster& cluster, const Gang& gang) {
  std::set<NodeId> nodes;
  const Member* largest = nullptr;
  for (const Member* member : gang.members) {
    if (!member->bound()) continue;
    nodes.insert(member->allocation.node);
    if (!largest || HarderToFit(*member->allocation.shape, *largest->allocation.shape)) largest = member;
  }
  std::vector<std::string> grounds;
  if (largest->draws_on_reservation) grounds.emplace_back("It draws on a reservation there.");
  if (gang.bound > 1) grounds.push_back(Closeness(cluster, gang, nodes));
  AddSuitability(cluster, *largest, grounds);
  if (const Relations* relations = largest->pod.relations.get()) {
    if (!relations->volume_claims.empty()) grounds.emplace_back("Its volumes must be within reach of its node.");
    if (!relations->device_claims.empty()) grounds.emplace_back("Its claims are allocated devices there.");
    if (!relations->affinity.empty() || !relations->anti_affinity.empty() || !relations->spread.empty())
      grounds.emplace_back("Its affinity or spread rules tie it to where other pods are.");
  }
  if (largest->allocation.shape->gpu_milli > 0) AddPacking(cluster, nodes, grounds);
  return grounds;
}

}  // namespace muster
