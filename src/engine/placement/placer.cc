#include "engine/placement/placer.h"

#include <set>

#include "engine/ledger/allocation.h"
#include "engine/nodes/node_table.h"
#include "engine/placement/group_search.h"

namespace muster {

bool Placer::Place(const GroupRequest& group, Transaction& txn, Scope scope, PlacementProgress* progress) {
  const AllowedScope allowed(group, scope);
  scope = allowed.get();
  const bool alone = group.pods.size() == 1 && group.children.empty() && group.beside.empty() && group.topology.empty();
  if (alone && !group.pods[0].hint) {
    Allocation& allocation = *group.pods[0].allocation;
    return rankings_.Prepare(allocation.shape) && picker_.PlaceAlone(allocation, group.followers, scope, txn);
  }
  const std::vector<ShapeCount> shapes = CountShapes(group.AllPods());
  if (shapes.empty()) return true;
  if (!std::ranges::all_of(shapes, [&](const ShapeCount& item) { return rankings_.Prepare(item.shape); })) return false;
  // A search that is under way has passed this.
  const bool resumes = progress && progress->position() > 0;
  if (!resumes && FindShortage(shapes, scope)) return false;
  if (PlaceAtHints(group, txn, scope)) return true;
  if (!resumes) return SearchForGroup(*this, group, txn, scope, progress);
  GroupRequest resumed = group;
  size_t next = 0;
  resumed.ForEachPod([&](PodRequest& pod) {
    if (next < progress->nodes.size()) pod.resumed = progress->nodes[next++];
  });
  return SearchForGroup(*this, resumed, txn, scope, progress);
}

// A hint can come from a pod's status, so it is no proof of the topology.
bool Placer::HintsKeepTopology(const GroupRequest& group) {
  const auto nodes_of = [](const GroupRequest& part) {
    std::vector<NodeId> nodes = part.beside;
    for (const PodRequest& pod : part.AllPods()) nodes.push_back(*pod.hint);
    return nodes;
  };
  const Domains* required = topology_.Required(group.topology);
  if (required && CommonDomain(*required, nodes_of(group)) == Domains::kNone) return false;
  std::set<std::pair<const Domains*, int>> taken;
  return std::ranges::all_of(group.children, [&](const GroupRequest& child) {
    if (!HintsKeepTopology(child)) return false;
    const Domains* level = child.exclusive ? topology_.Required(child.topology) : nullptr;
    if (!level) return true;
    const int domain = CommonDomain(*level, nodes_of(child));
    return taken.emplace(level, domain).second &&
           std::ranges::none_of(child.rivals, [&](NodeId node) { return level->of_node[Index(node)] == domain; });
  });
}

bool Placer::PlaceAtHints(const GroupRequest& group, Transaction& txn, Scope scope) {
  if (!group.pods.empty() && !group.pods[0].hint) return false;
  const std::vector<PodRequest> pods = group.AllPods();
  const auto hinted = [&](const PodRequest& pod) {
    return pod.hint && InScope(scope, *pod.hint) && InScope(group.allowed.get(), *pod.hint);
  };
  if (!std::ranges::all_of(pods, hinted) || !HintsKeepTopology(group)) return false;
  const Transaction::Savepoint mark = txn.mark();
  if (std::ranges::all_of(pods,
                          [&](const PodRequest& pod) { return picker_.PlaceAt(*pod.allocation, *pod.hint, txn); }))
    return true;
  txn.RollBack(mark);
  return false;
}

bool Placer::Fits(const GroupRequest& group, Scope scope) {
  if (group.children.empty() && !topology_.Required(group.topology)) {
    const std::vector<ShapeCount> shapes = CountShapes(group.pods);
    if (FindShortage(shapes, AllowedScope(group, scope).get())) return false;
    if (shapes.size() == 1 && !Constrained(group.pods)) return true;
  }
  Transaction txn(ledger_);
  return Place(group, txn, scope);
}

bool Placer::Constrained(const std::vector<PodRequest>& pods) const {
  return std::ranges::any_of(pods, [&](const PodRequest& pod) { return !constraints_.For(*pod.allocation).empty(); });
}

std::optional<Shortage> Placer::FindShortage(const std::vector<ShapeCount>& shapes, Scope scope) {
  for (const auto& [shape, count] : shapes) {
    if (const int64_t room = rankings_.Room(shape, scope, count); room < count) return Shortage{shape, count, room};
  }
  return std::nullopt;
}

bool Placer::FitsEmptyCluster(const GroupRequest& group) {
  std::vector<ShapeCount> shapes = CountShapes(group.AllPods());
  shapes.resize(std::min(shapes.size(), kMostShapesWeighed));
  return std::ranges::all_of(shapes, [&](const ShapeCount& item) {
    return rankings_.RoomWhenEmpty(item.shape).on_suited_nodes >= item.count;
  });
}

std::optional<std::vector<std::vector<NodeId>>> Placer::RequiredScopes(const GroupRequest& group, Scope scope) {
  const Domains* required = topology_.Required(group.topology);
  if (!required) return std::nullopt;
  const int home = HomeDomain(*required, group.beside);
  std::vector<std::vector<NodeId>> scopes;
  for (int i = 0; i < std::ssize(required->nodes); ++i) {
    if (home == Domains::kNone || home == i) scopes.push_back(Intersection(required->nodes[i], scope));
  }
  return scopes;
}

}  // namespace muster
