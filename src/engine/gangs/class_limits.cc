#include "engine/gangs/class_limits.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/gang.h"

namespace muster {

namespace {

// The tightest limit on the class, from the queue up.
std::optional<QuotaRefusal> TightestLimit(const QueueNode& queue, ResourceId resource, int64_t given_back) {
  std::optional<QuotaRefusal> tightest;
  for (const QueueNode* up = &queue; up; up = up->parent) {
    const std::optional<int64_t> limit = up->limit.Find(resource);
    const int64_t taken = up->Taken(resource) + up->Amount(Account::kLeaving, resource) - given_back;
    if (limit && (!tightest || *limit - taken < tightest->bound - tightest->taken))
      tightest = QuotaRefusal{.queue = up, .resource = resource, .taken = taken, .bound = *limit};
  }
  return tightest;
}

// The nodes that have none of the class, and as many of the others as cannot take it past the limit between them.
std::vector<NodeId> NodesWithin(Ledger& ledger, const LimitedClasses::Class& gpu_class,
                                const std::vector<ShapeCount>& shapes, int64_t left, const std::vector<NodeId>& held,
                                Scope scope) {
  std::vector<NodeId> nodes;
  std::vector<NodeId> of_class;
  ledger.work().SpendScan(4 * ledger.nodes().size());
  ForEachNode(scope, ledger.nodes().size(), [&](NodeId node) {
    const auto may_get = [&](const ShapeCount& pods) {
      return pods.shape->uses_devices && ledger.limited_classes().Has(gpu_class, node, *pods.shape);
    };
    (std::ranges::any_of(shapes, may_get) ? of_class : nodes).push_back(node);
  });
  std::ranges::stable_sort(of_class, std::greater(), [&](NodeId node) {
    const NodeState& state = ledger.state(node);
    return std::pair(std::ranges::binary_search(held, node), state.GpuMilli(state.free, gpu_class.accelerator));
  });
  for (const NodeId node : of_class) {
    const NodeState& state = ledger.state(node);
    const int64_t all = state.GpuMilli(state.empty, gpu_class.accelerator);
    if (all == 0 || all > left) continue;
    left -= all;
    nodes.push_back(node);
  }
  SortUnique(nodes);
  return nodes;
}

bool CouldHold(Ledger& ledger, const std::vector<NodeId>& nodes, const ShapeCount& pods) {
  int room = 0;
  for (auto node = nodes.begin(); node != nodes.end() && room < pods.count; ++node) {
    const NodeState& state = ledger.state(*node);
    if (ledger.Filter(*node, *pods.shape).suited()) room += std::min(Room(state, state.empty, *pods.shape), pods.count);
  }
  return room >= pods.count;
}

}  // namespace

void FindLimitedClasses(Cluster& cluster) {
  std::map<std::string, const ResourceClass*> limited;
  for (const auto& [name, queue] : cluster.ledger.queues().specs().in_force()) {
    for (const auto& [gpu_class, gpus] : queue.class_limits)
      limited.emplace(gpu_class, cluster.definitions.gpu_classes.Find(gpu_class));
  }
  std::vector<LimitedClasses::Class> classes;
  ResourceNames& names = cluster.ledger.shapes().resources();
  for (const auto& [name, spec] : limited) {
    if (spec && spec->problem.empty())
      classes.push_back(
          {names.Intern(std::string(kClassResourcePrefix) + name), names.Intern(spec->accelerator), *spec});
  }
  cluster.ledger.limited_classes().Set(std::move(classes));
}

std::optional<QuotaRefusal> SteerAroundClassLimits(Cluster& cluster, const Gang& gang, const Quota& given_back,
                                                   GroupRequest& group, Quota& quota) {
  std::optional<QuotaRefusal> steered;
  for (const LimitedClasses::Class& gpu_class : cluster.ledger.limited_classes().all()) {
    const ResourceId resource = gpu_class.resource;
    const int64_t gpus = quota.Find(gpu_class.accelerator).value_or(0);
    const int64_t named = quota.Find(resource).value_or(0);
    std::optional<QuotaRefusal> limit = TightestLimit(*gang.queue, resource, given_back.Find(resource).value_or(0));
    if (!limit || gpus <= named || limit->taken + gpus <= limit->bound) continue;
    limit->wanted = gpus;
    const std::vector<ShapeCount> shapes = CountShapes(group.AllPods());
    std::vector<NodeId> nodes =
        NodesWithin(cluster.ledger, gpu_class, shapes, limit->bound - limit->taken,
                    gang.hold ? gang.hold->Nodes() : std::vector<NodeId>(), group.allowed.get());
    const auto could_hold = [&](const ShapeCount& pods) { return CouldHold(cluster.ledger, nodes, pods); };
    if (named == 0 && std::ranges::all_of(shapes, could_hold)) {
      group.allowed = std::make_shared<const std::vector<NodeId>>(std::move(nodes));
      steered = limit;
    } else {
      quota.Add(resource, gpus - named);
    }
  }
  return steered;
}

}  // namespace muster
