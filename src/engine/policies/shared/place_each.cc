#include "engine/policies/shared/place_each.h"

#include <algorithm>

namespace muster {
namespace {

// `root` is a request for one pod, and `inner` its deepest level.
void PlaceEach(Cluster& cluster, const GroupRequest& group, std::initializer_list<Scope> scopes, GroupRequest& root,
               GroupRequest& inner, Transaction& txn, Hold& hold) {
  inner = {.topology = group.topology, .beside = group.beside, .exclusive = group.exclusive, .rivals = group.rivals};
  for (const PodRequest& pod : group.pods) {
    inner.pods = {pod};
    if (std::ranges::none_of(scopes, [&](Scope scope) { return cluster.placer.Place(root, txn, scope); })) continue;
    hold.Cover(*pod.allocation);
    for (GroupRequest* level = &root; level; level = level->children.empty() ? nullptr : level->children.data()) {
      level->beside.push_back(pod.allocation->node);
      SortUnique(level->beside);
    }
  }
  inner.pods.clear();
  for (const GroupRequest& child : group.children) {
    inner.children.resize(1);
    PlaceEach(cluster, child, scopes, root, inner.children[0], txn, hold);
  }
}

}  // namespace

void HoldWhatFits(Cluster& cluster, const GroupRequest& group, std::initializer_list<Scope> scopes, Transaction& txn,
                  Hold& hold) {
  GroupRequest one;
  PlaceEach(cluster, group, scopes, one, one, txn, hold);
}

}  // namespace muster
