#include "engine/rescheduling/displacement.h"

#include <algorithm>
#include <utility>

#include "engine/gangs/lineup.h"

namespace muster {
namespace {

// Each costs a few placements whenever the cluster changes during a move.
constexpr size_t kMostClaimants = 16;

// Where the gang would go if these holds ended.
std::optional<Hold> PlaceWithout(Cluster& cluster, Gang& gang, const Lineup& lineup, const std::vector<Hold*>& holds) {
  Trial trial(cluster.ledger);
  QueueTrial queue_trial(cluster.queues);
  LiftOwnClaims(gang, trial, queue_trial);
  for (Hold* hold : holds) Holds::Lift(*hold, trial, queue_trial);
  if (cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible}) ||
      !cluster.placer.Place(lineup.party, trial))
    return std::nullopt;
  Hold hold{.kind = Hold::Kind::kPreemption,
            .gang = &gang,
            .since = cluster.now,
            .expires = cluster.now + cluster.settings.rescheduling.hold_timeout};
  hold.Cover(lineup.party.AllSeats());
  return hold;
}

}  // namespace

std::vector<Gang*> ClaimantsAbove(Cluster& cluster, int32_t priority) {
  std::vector<Gang*> gangs;
  if (cluster.settings.strict_fifo) return gangs;
  for (const auto& [serial, line] : cluster.waitlist.lines()) {
    if (line->gangs.empty()) continue;
    Gang& gang = line->head();
    if (gang.rank.priority <= priority || !gang.terms.may_preempt || cluster.now < gang.not_before) continue;
    const bool has_a_way = gang.hold && gang.hold->kind == Hold::Kind::kPreemption;
    if (!has_a_way && !gang.wait->asks_admission && gang.wait->stage != Stage::kElastic) gangs.push_back(&gang);
  }
  std::ranges::sort(gangs, Line::ByRank{});
  gangs.resize(std::min(gangs.size(), kMostClaimants));
  return gangs;
}

std::optional<Displacement> Displace(Cluster& cluster, Gang& gang, std::vector<Hold*> holds) {
  if (holds.empty()) return std::nullopt;
  const Lineup lineup = MinimumLineup(cluster, gang);
  if (PlaceWithout(cluster, gang, lineup, {})) return std::nullopt;
  std::optional<Hold> place = PlaceWithout(cluster, gang, lineup, holds);
  if (!place) return std::nullopt;
  const auto spare = [&](const auto& is_spared) {
    std::vector<Hold*> fewer = holds;
    if (std::erase_if(fewer, is_spared) == 0) return;
    if (std::optional<Hold> other = PlaceWithout(cluster, gang, lineup, fewer)) {
      place.emplace(std::move(*other));
      holds = std::move(fewer);
    }
  };
  // Those on other nodes all at once, then the rest one by one.
  const std::vector<NodeId> nodes = place->Nodes();
  spare([&](const Hold* hold) { return !std::ranges::binary_search(nodes, hold->places.front().entry.node); });
  for (const Hold* one : std::vector(holds)) spare([one](const Hold* hold) { return hold == one; });
  return Displacement{std::move(holds), std::move(*place)};
}

}  // namespace muster
