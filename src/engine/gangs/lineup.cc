#include "engine/gangs/lineup.h"

#include <algorithm>
#include <map>

#include "engine/gangs/picker.h"

namespace muster {
namespace {

// Hands out the nodes of a gang's hold: to the pod that each was kept for, else to a pod of that role.
class Hints {
 public:
  Hints(const Cluster& cluster, const Gang& gang) : nodes_(cluster.ledger.nodes()) {
    if (!gang.hold) return;
    for (const Standin& place : gang.hold->places) {
      if (cluster.roster.Find(place.pod.ref) && !place.pod.ref.uid.empty()) {
        by_uid_.emplace(place.pod.ref.uid, place.entry.node);
      } else {
        spare_.push_back(&place);
      }
    }
    std::ranges::reverse(spare_);
  }

  std::optional<NodeId> For(const Pod& pod) {
    if (const auto own = by_uid_.find(pod.ref.uid); own != by_uid_.end()) return own->second;
    const auto suits = [&](const Standin* place) {
      return !place->pod.membership || (pod.membership && SameRole(place->pod.membership->role, pod.membership->role));
    };
    if (const auto place = std::find_if(spare_.rbegin(), spare_.rend(), suits); place != spare_.rend()) {
      const NodeId node = (*place)->entry.node;
      spare_.erase(std::next(place).base());
      return node;
    }
    return pod.nominated_node.empty() ? std::nullopt : nodes_.Find(pod.nominated_node);
  }

 private:
  const NodeTable& nodes_;
  std::map<std::string_view, NodeId> by_uid_;
  std::vector<const Standin*> spare_;
};

std::vector<NodeId> NodesOfBound(std::span<Member* const> members) {
  std::vector<NodeId> nodes;
  for (const Member* member : members) {
    if (member->bound()) nodes.push_back(member->entry.node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

// A gang that waits for its turn at a quota is promised more than the queue has. What others were promised comes first.
void LiftTurnsAtQuota(const Gang& gang, QueueTrial& queue_trial) {
  if (gang.hold && gang.hold->places.empty()) return;
  for (const QueueNode* up = gang.queue; up; up = up->parent) {
    if (up->next_in_turn) queue_trial.Lift(up->next_in_turn->queue, up->next_in_turn->promise);
  }
}

Lineup Assemble(Cluster& cluster, const Gang& gang, std::vector<Member*> members, std::span<const LateMembers> late) {
  Lineup lineup{.members = std::move(members)};
  lineup.party.topology = gang.wishes().topology;
  // Close enough: a member that is gated or has failed only makes the gang prefer a roomier node.
  lineup.party.followers =
      std::max(static_cast<int>(std::ssize(gang.members) - gang.counted - std::ssize(lineup.members)), 0);
  if (gang.bound > 0) lineup.party.beside = NodesOfBound(gang.members);
  Hints hints(cluster, gang);
  const Picker picker(gang, {}, gang.terms.subgroups.empty() ? std::vector<Member*>() : PlaceableMembers(gang));
  std::map<const Picker::Subgroup*, size_t> parts;
  for (Member* member : lineup.members) {
    Party* party = &lineup.party;
    if (const Picker::Subgroup* subgroup = picker.SubgroupOf(*member)) {
      const auto [at, is_new] = parts.try_emplace(subgroup, party->parts.size());
      if (is_new)
        party->parts.push_back({.topology = subgroup->policy->topology, .beside = NodesOfBound(subgroup->members)});
      party = &party->parts[at->second];
    }
    const Hold* move = member->move_hold;
    party->seats.push_back({&member->entry, move ? move->places.front().entry.node : hints.For(member->pod)});
    lineup.quota.Add(member->entry, cluster.ledger);
  }
  for (const LateMembers& role : late) {
    const ShapeRef shape = cluster.ledger.shapes().Intern(role.pod.demands);
    for (int i = 0; i < role.missing; ++i) {
      Standin& standin = lineup.standins.emplace_back(role.pod, shape);
      lineup.party.seats.push_back({&standin.entry, hints.For(standin.pod)});
      lineup.quota.Add(standin.entry, cluster.ledger);
    }
  }
  return lineup;
}

// Those that fit together, taken in order, and then the rest.
std::vector<Member*> FittingFirst(Cluster& cluster, const std::vector<Member*>& members) {
  std::vector<Member*> fitting;
  std::vector<Member*> rest;
  Trial trial(cluster.ledger);
  for (Member* member : members) {
    (cluster.placer.Place({.seats = {{&member->entry}}}, trial) ? fitting : rest).push_back(member);
  }
  fitting.insert(fitting.end(), rest.begin(), rest.end());
  return fitting;
}

}  // namespace

Lineup MinimumLineup(Cluster& cluster, const Gang& gang) {
  return Assemble(cluster, gang, gang.wait->required, gang.wait->late);
}

std::optional<Lineup> EasiestLineup(Cluster& cluster, const Gang& gang) {
  if (gang.members.size() == gang.wait->required.size()) return std::nullopt;
  std::vector<Member*> candidates = PlaceableMembers(gang);
  if (candidates.size() == gang.wait->required.size()) return std::nullopt;
  std::vector<Seat> seats;
  seats.reserve(candidates.size());
  for (Member* member : candidates) seats.push_back({&member->entry});
  const std::vector<ShapeCount> shapes = CountShapes(seats);
  if (shapes.size() == 1 && !cluster.placer.Ruled(seats)) return std::nullopt;
  std::ranges::stable_sort(candidates, [](const Member* a, const Member* b) {
    return a->entry.shape != b->entry.shape && HarderToFit(*b->entry.shape, *a->entry.shape);
  });
  // The smallest first; failing that, each other shape gets a turn at the front.
  constexpr size_t kMostTurns = 4;
  std::optional<Lineup> smallest;
  for (size_t turn = 0; turn < std::min(shapes.size(), kMostTurns); ++turn) {
    const ShapeRef& front = shapes[shapes.size() - 1 - turn].shape;
    std::ranges::stable_partition(candidates, [&](const Member* member) { return member->entry.shape == front; });
    Picker picker(gang, gang.wait->late, FittingFirst(cluster, candidates));
    if (!picker.PickMinimum().empty() || picker.picked() == gang.wait->required) continue;
    Lineup lineup = Assemble(cluster, gang, picker.picked(), gang.wait->late);
    if (cluster.placer.Fits(lineup.party)) return lineup;
    if (turn == 0) smallest = std::move(lineup);
  }
  return smallest;
}

std::optional<Lineup> ElasticLineup(Cluster& cluster, const Gang& gang, Member& member) {
  Picker picker(gang, {}, gang.terms.subgroups.empty() ? std::vector{&member} : PlaceableMembers(gang));
  if (!picker.Pick(member)) return std::nullopt;
  return Assemble(cluster, gang, picker.picked(), {});
}

void LiftOwnClaims(Gang& gang, Trial& trial, QueueTrial& queue_trial) {
  if (gang.hold) Holds::Lift(*gang.hold, trial, queue_trial);
  if (gang.hold || !gang.wait->bookings.empty()) LiftTurnsAtQuota(gang, queue_trial);
  for (const Member* member : gang.members) {
    if (member->move_hold) Holds::Lift(*member->move_hold, trial, queue_trial);
  }
  for (Booking* booking : gang.wait->bookings) {
    if (booking->hold) Holds::Lift(*booking->hold, trial, queue_trial);
  }
}

}  // namespace muster
