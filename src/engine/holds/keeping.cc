#include "engine/holds/keeping.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/eviction/clearing.h"
#include "engine/eviction/preemption.h"
#include "engine/holds/backfill.h"

namespace muster {
namespace {

// A starving gang's hold follows the work that ends, but each look costs O(pods).
constexpr Duration kReplanInterval = std::chrono::seconds(30);

bool MayHoldMore(Cluster& cluster, const Quota& wanted) {
  int64_t held = wanted.Find(kGpuId).value_or(0);
  int holds = 0;
  for (const Hold& hold : cluster.holds.all()) {
    if (hold.kind != Hold::Kind::kStarvation || hold.places.empty()) continue;
    ++holds;
    for (const Standin& place : hold.places) held += std::max<int64_t>(place.entry.shape->gpu_milli, kWholeGpu);
  }
  return holds == 0 || held <= cluster.ledger.gpu_milli() / 100 * cluster.settings.holds.starvation_percent;
}

bool HoldsQuotaAlready(Cluster& cluster, const QueueNode& queue) {
  return std::ranges::any_of(cluster.holds.all(), [&](const Hold& hold) {
    return hold.kind == Hold::Kind::kStarvation && queue.Covers(*hold.queue);
  });
}

void Announce(Cluster& cluster, const Gang& gang, const Hold& hold) {
  const size_t nodes = hold.Nodes().size();
  const std::string what = nodes == 0 ? "the next free quota of queue " + hold.short_queue->name
                                      : fmt::format("capacity on {} node{}", nodes, nodes == 1 ? "" : "s");
  for (ObjectRef& ref : gang.Representatives()) {
    cluster.decisions.emplace_back(
        Notice{std::move(ref), false, "CapacityHeld",
               fmt::format("After {} of waiting, {} is held for {} as running work ends",
                           FormatDuration(cluster.now - gang.wait->since), what, gang.Title())});
  }
}

bool FitsEmptyCluster(Cluster& cluster, const Party& party) {
  return std::ranges::all_of(CountShapes(party.AllSeats()), [&](const ShapeCount& item) {
    return cluster.rankings.For(item.shape).room_if_empty() >= item.count;
  });
}

}  // namespace

std::optional<Forecast> ForecastPlace(Cluster& cluster, const Party& party) {
  if (!FitsEmptyCluster(cluster, party)) return std::nullopt;
  Trial trial(cluster.ledger);
  LiftLeaving(cluster, trial);
  Clearing::Terms no_terms;
  Clearing clearing(cluster.ledger, cluster.rankings, cluster.placer, no_terms);
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    for (Entry* entry : cluster.ledger.state(node).entries) {
      // Others' pods with no GPU are daemons and services, and a reservation takes back what its users leave.
      if (entry->held || entry->member->draws_on_reservation || (!entry->member->ours && !UsesDevices(*entry)))
        continue;
      const Time end = std::max(DeclaredEnd(*entry->member), cluster.now);
      const int64_t rank = end.time_since_epoch().count() + (entry->member->ours ? 0 : 1);
      clearing.Add({.price = {rank, 1 + static_cast<double>(entry->shape->gpu_milli) / 1e6}}, {&entry, 1});
    }
  });
  if (!clearing.Solve(party)) return std::nullopt;
  Trial placement(cluster.ledger);
  if (!cluster.placer.Place(party, placement)) return std::nullopt;
  Forecast forecast{cluster.now};
  for (const Blocker* blocker : clearing.chosen()) {
    const Time end{Duration(blocker->price.rank)};
    if (end < kNever) forecast.free_at = std::max(forecast.free_at, end);
    for (const Entry* entry : clearing.EntriesOf(*blocker)) forecast.in_the_way.push_back(entry->member);
  }
  return forecast;
}

Time StarvesAt(const Cluster& cluster, const Gang& gang) {
  // Where nothing has ended since a hold lapsed, another would only lapse too.
  if (gang.lapsed_at == cluster.roster.departures()) return kNever;
  const std::optional<Duration> delay = cluster.settings.holds.starvation_delay;
  return delay ? std::max(gang.wait->since + *delay, gang.starves_from) : kNever;
}

Time NextReplan(const Hold& hold) { return hold.planned_at + kReplanInterval; }

Starvation HoldForStarving(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  const Hold* old = gang.hold && gang.hold->kind == Hold::Kind::kStarvation ? gang.hold : nullptr;
  // Holds that moved in answer to each other would never come to rest.
  const uint64_t news = cluster.roster.departures() + cluster.ledger.nodes().layout_version();
  if (old && !old->places.empty() && old->planned_after == news) return Starvation::kUnchanged;
  if (old && !old->places.empty() && cluster.now < NextReplan(*old)) return Starvation::kPutOff;
  if (!FitsEmptyCluster(cluster, lineup.party)) return Starvation::kUnchanged;
  const Time since = old ? old->since : cluster.now;
  Hold hold{
      .kind = Hold::Kind::kStarvation, .gang = &gang, .since = since, .planned_at = cluster.now, .planned_after = news};
  {
    Trial trial(cluster.ledger);
    QueueTrial queue_trial(cluster.queues);
    LiftOwnClaims(gang, trial, queue_trial);
    const auto refusal =
        cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible, /*after_drain=*/true});
    if (refusal) {
      // Nodes would idle to no purpose, so only its turn at the quota is kept.
      if (old || refusal->for_good()) return Starvation::kUnchanged;
      if (HoldsQuotaAlready(cluster, *refusal->queue)) return Starvation::kMustQueue;
      for (hold.short_queue = gang.queue; hold.short_queue != refusal->queue;)
        hold.short_queue = hold.short_queue->parent;
    } else {
      if ((!old || old->places.empty()) && !MayHoldMore(cluster, lineup.quota)) return Starvation::kMustQueue;
      Party party = lineup.party;
      for (Seat& seat : party.seats) seat.hint.reset();
      const std::optional<Forecast> forecast = ForecastPlace(cluster, party);
      if (!forecast) return old ? Starvation::kUnchanged : Starvation::kMustQueue;
      hold.needed_at = forecast->free_at;
      hold.Cover(party.AllSeats());
    }
  }
  if (old && hold.Nodes() == old->Nodes() && hold.places.size() == old->places.size()) {
    gang.hold->planned_at = cluster.now;
    gang.hold->planned_after = news;
    gang.hold->needed_at = std::min(old->needed_at, hold.needed_at);
    return Starvation::kUnchanged;
  }
  const Time expires = std::max(hold.needed_at, cluster.now) + cluster.settings.holds.starvation_timeout;
  hold.expires = old && !old->places.empty() ? old->expires : expires;
  if (!old) Announce(cluster, gang, hold);
  cluster.holds.Begin(std::move(hold), cluster.now, lineup.quota);
  cluster.roster.Touch(gang);
  return Starvation::kHeld;
}

bool HoldForRepair(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  const Time since = std::min(gang.partial_since, gang.hold ? gang.hold->since : cluster.now);
  Hold hold{.kind = Hold::Kind::kRepair, .gang = &gang, .since = since, .expires = since + gang.terms.timeout};
  if (hold.expires <= cluster.now || cluster.now < gang.starves_from) return false;
  {
    Trial trial(cluster.ledger);
    QueueTrial queue_trial(cluster.queues);
    LiftOwnClaims(gang, trial, queue_trial);
    if (cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible})) return false;
    if (!FitsEmptyCluster(cluster, lineup.party)) return false;
    std::vector<Seat> placed;
    const auto hold_each = [&](const Party& group) {
      Party one{.topology = group.topology.empty() ? lineup.party.topology : group.topology,
                .beside = group.topology.empty() ? lineup.party.beside : group.beside};
      for (const Seat& seat : group.seats) {
        one.seats = {seat};
        if (!cluster.placer.Place(one, trial)) continue;
        placed.push_back(seat);
        one.beside.push_back(seat.entry->node);
      }
    };
    hold_each(lineup.party);
    std::ranges::for_each(lineup.party.parts, hold_each);
    if (placed.size() <= (gang.hold ? gang.hold->places.size() : 0)) return false;
    hold.Cover(placed);
  }
  cluster.holds.Begin(std::move(hold), cluster.now);
  cluster.roster.Touch(gang);
  return true;
}

bool HoldStands(Cluster& cluster, Hold& hold) {
  const bool awaits_ends = hold.kind == Hold::Kind::kStarvation || hold.kind == Hold::Kind::kReservation;
  Trial trial(cluster.ledger);
  if (!awaits_ends) {
    // Holds that wait for work to end overlap it by design, and so take nothing from this one.
    for (NodeId node : hold.Nodes()) {
      for (Entry* entry : std::vector(cluster.ledger.state(node).entries)) {
        if (entry->held ? entry->hold != &hold : entry->member->leaving()) trial.Lift(*entry);
      }
    }
  }
  return std::ranges::all_of(hold.places, [&](const Standin& place) {
    const Entry& entry = place.entry;
    const NodeState& node = cluster.ledger.state(entry.node);
    const auto usable = [&](const GpuGrant& gpu) { return gpu.index >= 0 && node.devices[gpu.index].usable; };
    return Judge(cluster.ledger, cluster.settings, entry.node, *entry.shape).unsuited == Unsuited::kNo &&
           Room(node, node.empty, *entry.shape) > 0 && std::ranges::all_of(entry.grants.gpus, usable) &&
           (awaits_ends || !Overdrawn(node, entry));
  });
}

}  // namespace muster
