#include "engine/gangs/gang_request.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <iterator>
#include <map>
#include <string_view>

#include "engine/base/shape.h"
#include "engine/gangs/class_limits.h"
#include "engine/gangs/member_picker.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/node_table.h"

namespace muster {
namespace {

// Hands out the nodes of a gang's hold: to the pod that each was kept for, else to a pod of that role.
class Hints {
 public:
  Hints(const Cluster& cluster, const Gang& gang, bool from_hold) : nodes_(cluster.ledger.nodes()) {
    if (!gang.hold || !from_hold) return;
    for (const Placeholder& place : gang.hold->places) {
      if (!place.pod.ref.uid.empty() && cluster.cache.Find(place.pod.ref)) {
        by_uid_.emplace(place.pod.ref.uid, place.allocation.node);
      } else {
        spare_.push_back(&place);
      }
    }
    std::ranges::reverse(spare_);
  }

  std::optional<NodeId> For(const Pod& pod) {
    if (const auto own = by_uid_.find(pod.ref.uid); own != by_uid_.end()) return own->second;
    const auto suits = [&](const Placeholder* place) {
      return !place->pod.membership || (pod.membership && SameRole(place->pod.membership->role, pod.membership->role));
    };
    if (const auto place = std::find_if(spare_.rbegin(), spare_.rend(), suits); place != spare_.rend()) {
      const NodeId node = (*place)->allocation.node;
      spare_.erase(std::next(place).base());
      return node;
    }
    return pod.nominated_node.empty() ? std::nullopt : nodes_.Find(pod.nominated_node);
  }

 private:
  const NodeTable& nodes_;
  std::map<std::string_view, NodeId> by_uid_;
  std::vector<const Placeholder*> spare_;
};

class TreeArranger {
 public:
  TreeArranger(const Gang& gang, std::span<const std::pair<PodRequest, int>> pods)
      : spec_(gang.spec), pods_(spec_.parts.size()), beside_(spec_.parts.size()) {
    for (const auto& [pod, part] : pods) pods_[part].push_back(pod);
    for (const Member* member : gang.members) {
      if (!member->bound() || !member->allocation.charged) continue;
      for (int part = member->part; part >= 0; part = spec_.parts[part].parent)
        beside_[part].push_back(member->allocation.node);
    }
    std::ranges::for_each(beside_, SortUnique);
  }

  GroupRequest Arrange(int part) {
    GroupRequest group{
        .topology = *spec_.parts[part].topology, .beside = beside_[part], .exclusive = spec_.parts[part].exclusive};
    AddContents(part, group);
    return group;
  }

 private:
  // A part with no topology says nothing of where its pods go, so they go with those of its parent.
  void AddContents(int part, GroupRequest& group) {
    group.pods.insert(group.pods.end(), pods_[part].begin(), pods_[part].end());
    for (const int child : spec_.parts[part].children) {
      const TopologyWish* topology = spec_.parts[child].topology;
      if (!topology || (topology->empty() && !spec_.parts[child].subgroup)) {
        AddContents(child, group);
      } else if (GroupRequest inner = Arrange(child); !inner.pods.empty() || !inner.children.empty()) {
        if (inner.exclusive) inner.rivals = RivalsOf(child);
        group.children.push_back(std::move(inner));
      }
    }
  }

  std::vector<NodeId> RivalsOf(int part) const {
    std::vector<NodeId> nodes;
    for (size_t other = 1; other < spec_.parts.size(); ++other) {
      if (spec_.parts[other].exclusive && !spec_.IsWithin(part, static_cast<int>(other)) &&
          !spec_.IsWithin(static_cast<int>(other), part))
        nodes.insert(nodes.end(), beside_[other].begin(), beside_[other].end());
    }
    return nodes;
  }

  const GangSpec& spec_;
  std::vector<std::vector<PodRequest>> pods_;
  std::vector<std::vector<NodeId>> beside_;
};

// What its queue has promised already for these members.
Quota KeptFor(const Gang& gang, const std::vector<Member*>& members, bool with_own_hold) {
  Quota kept;
  const auto add = [&](const Hold* hold) {
    if (!hold || hold->queue != gang.queue) return;
    for (const Need& need : hold->quota) kept.Add(need.resource, need.amount);
  };
  if (with_own_hold) add(gang.hold);
  for (const Member* member : members) add(member->migration ? member->migration->hold : nullptr);
  for (const Booking* booking : gang.wait->bookings) add(booking->hold);
  return kept;
}

// The gang's queue is already charged for a shared claim that a bound member uses.
void WaivePaidClaims(const Gang& gang, const std::vector<std::string>& claims, Quota& quota) {
  if (gang.bound == 0) return;
  for (const std::string& claim : claims) {
    const auto pays = [&](const Member* member) {
      return member->bound() && std::ranges::count(member->allocation.shared_claims, claim) > 0;
    };
    if (std::ranges::any_of(gang.members, pays)) quota.CountsClaim(claim);
  }
}

GangRequest Assemble(Cluster& cluster, const Gang& gang, std::vector<Member*> members,
                     std::span<const LateMembers> late, bool spares) {
  GangRequest request{.members = std::move(members)};
  // The places that are held for late members are not for spare ones.
  Hints hints(cluster, gang, !(spares && gang.holds_for_late_members()));
  boost::container::small_vector<std::pair<PodRequest, int>, 4> pods;
  for (Member* member : request.members) {
    const Hold* move = member->migration ? member->migration->hold : nullptr;
    pods.push_back(
        {{&member->allocation, move ? move->places.front().allocation.node : hints.For(member->pod)}, member->part});
    WaivePaidClaims(gang, member->allocation.shared_claims, request.quota);
    cluster.ledger.AddQuota(member->allocation, request.quota);
  }
  for (const LateMembers& role : late) {
    for (int i = 0; i < role.missing; ++i) {
      Placeholder& placeholder = request.placeholders.emplace_back(role.pod, role.shape);
      placeholder.allocation.shared_claims = role.shared_claims;
      pods.push_back({{&placeholder.allocation, hints.For(placeholder.pod)}, role.part});
      WaivePaidClaims(gang, role.shared_claims, request.quota);
      cluster.ledger.AddQuota(placeholder.allocation, request.quota);
    }
  }
  request.group = ArrangeInTree(gang, {pods.data(), pods.size()});
  if (!cluster.ledger.limited_classes().all().empty()) {
    const Quota kept = KeptFor(gang, request.members, !(spares && gang.holds_for_late_members()));
    request.steered = SteerAroundClassLimits(cluster, gang, kept, request.group, request.quota);
  }
  // Close enough: a member that is gated or has failed only makes the gang prefer a roomier node.
  request.group.followers =
      std::max(static_cast<int>(std::ssize(gang.members) - gang.counted - std::ssize(request.members)), 0);
  return request;
}

// Those that fit together, taken in order, and then the rest.
std::vector<Member*> FittingFirst(Cluster& cluster, std::vector<Member*> members) {
  Transaction txn(cluster.ledger);
  for (Member* member : members) {
    if (!cluster.work.exhausted()) cluster.placer.Place({.pods = {{&member->allocation}}}, txn);
  }
  std::ranges::stable_partition(members, [](const Member* member) { return member->allocation.charged; });
  return members;
}

}  // namespace

GroupRequest ArrangeInTree(const Gang& gang, std::span<const std::pair<PodRequest, int>> pods) {
  if (!gang.spec.flat() || gang.bound > 0) return TreeArranger(gang, pods).Arrange(0);
  GroupRequest group{.topology = gang.wishes().topology};
  group.pods.reserve(pods.size());
  for (const auto& [pod, part] : pods) group.pods.push_back(pod);
  return group;
}

GangRequest MinimumRequest(Cluster& cluster, const Gang& gang) {
  return Assemble(cluster, gang, gang.wait->required, gang.wait->late, /*spares=*/false);
}

GangRequest SpareRequest(Cluster& cluster, const Gang& gang, std::vector<Member*> members) {
  return Assemble(cluster, gang, std::move(members), {}, /*spares=*/true);
}

std::optional<GangRequest> EasiestRequest(Cluster& cluster, const Gang& gang) {
  if (gang.members.size() == gang.wait->required.size()) return std::nullopt;
  std::vector<Member*> candidates = PlaceableMembers(gang);
  if (candidates.size() == gang.wait->required.size()) return std::nullopt;
  std::vector<PodRequest> pods;
  pods.reserve(candidates.size());
  for (Member* member : candidates) pods.push_back({&member->allocation});
  const std::vector<ShapeCount> shapes = CountShapes(pods);
  if (shapes.size() == 1 && gang.spec.flat() && !cluster.placer.Constrained(pods)) return std::nullopt;

  // A subgroup is as hard to place as all its pods together.
  std::vector<int64_t> gpus_of_part(gang.spec.parts.size());
  for (const Member* member : candidates)
    gpus_of_part[member->part] += member->part > 0 ? member->shape().gpu_milli : 0;
  std::ranges::stable_sort(candidates, [&](const Member* a, const Member* b) {
    if (gpus_of_part[a->part] != gpus_of_part[b->part]) return gpus_of_part[a->part] < gpus_of_part[b->part];
    return a->allocation.shape != b->allocation.shape && HarderToFit(b->shape(), a->shape());
  });
  // The smallest first; failing that, each other shape gets a turn at the front.
  constexpr size_t kMostTurns = 4;
  std::optional<GangRequest> smallest;
  for (size_t turn = 0; turn < std::min(shapes.size(), kMostTurns); ++turn) {
    const ShapeRef& front = shapes[shapes.size() - 1 - turn].shape;
    std::ranges::stable_partition(candidates, [&](const Member* member) { return member->allocation.shape == front; });
    MemberPicker picker(gang, gang.wait->late, FittingFirst(cluster, candidates));
    if (picker.PickMinimum() || picker.picked() == gang.wait->required) continue;
    GangRequest request = Assemble(cluster, gang, picker.picked(), gang.wait->late, /*spares=*/false);
    if (cluster.placer.Fits(request.group)) return request;
    if (turn == 0) smallest = std::move(request);
  }
  return smallest;
}

}  // namespace muster
