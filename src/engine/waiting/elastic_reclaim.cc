#include "engine/waiting/elastic_reclaim.h"

#include <algorithm>
#include <span>
#include <vector>

#include "engine/gangs/picker.h"

namespace muster {
namespace {

// A gang with subgroups grows by one subgroup at a time, which is the first member's.
std::optional<Lineup> LineUpTogether(Cluster& cluster, const Gang& gang, std::span<const Seat> seats) {
  if (seats.empty()) return std::nullopt;
  std::optional<Lineup> lineup = ElasticLineup(cluster, gang, *seats[0].entry->member);
  if (!lineup || !gang.terms.subgroups.empty()) return lineup;
  for (const Seat& seat : seats.subspan(1)) {
    lineup->members.push_back(seat.entry->member);
    lineup->party.seats.push_back(seat);
    lineup->quota.Add(*seat.entry, cluster.ledger);
  }
  return lineup;
}

std::vector<Seat> GuaranteedSeats(Cluster& cluster, const Gang& gang, Member& first) {
  std::vector<Seat> seats;
  Quota quota;
  for (auto at = std::ranges::find(gang.members, &first); at != gang.members.end(); ++at) {
    Entry& entry = (*at)->entry;
    if (!(*at)->placeable() || entry.shape != first.entry.shape) continue;
    quota.Add(entry, cluster.ledger);
    if (!cluster.queues.Guarantor(*gang.queue, quota)) break;
    seats.push_back({&entry});
    if (!gang.terms.subgroups.empty()) break;
  }
  return seats;
}

}  // namespace

PreemptionOutcome ReclaimForElastic(Cluster& cluster, Gang& gang, Member& first) {
  PreemptionOutcome outcome;
  if (!gang.terms.may_preempt) return outcome;
  std::vector<Seat> seats = GuaranteedSeats(cluster, gang, first);
  while (const std::optional<Lineup> lineup = LineUpTogether(cluster, gang, seats)) {
    outcome = Preempt(cluster, gang, *lineup);
    if (outcome.made_room) break;
    seats.resize(outcome.reach ? std::min<size_t>(outcome.reach->count, seats.size() - 1) : seats.size() / 2);
  }
  return outcome;
}

std::optional<Lineup> ReclaimingLineup(Cluster& cluster, const Gang& gang) {
  std::vector<Seat> seats;
  if (gang.hold) {
    for (const Standin& place : gang.hold->places) {
      Member* member = cluster.roster.Find(place.pod.ref);
      if (member && member->gang == &gang && member->placeable()) seats.push_back({&member->entry, place.entry.node});
    }
  } else {
    for (Member* member : PlaceableMembers(gang)) {
      const std::string& node = member->pod.nominated_node;
      if (!node.empty()) seats.push_back({&member->entry, cluster.ledger.nodes().Find(node)});
    }
  }
  return LineUpTogether(cluster, gang, seats);
}

}  // namespace muster
