#include "engine/waiting/turn.h"

#include <algorithm>
#include <set>

#include "engine/eviction/preemption.h"
#include "engine/gangs/binding.h"
#include "engine/gangs/picker.h"
#include "engine/gangs/survey.h"
#include "engine/holds/backfill.h"
#include "engine/holds/keeping.h"
#include "engine/waiting/elastic_reclaim.h"
#include "engine/waiting/min_resources.h"

namespace muster {
namespace {

// Then the gangs that have come meanwhile get a turn.
constexpr int kElasticPerTurn = 32;

void Watch(Alarm& alarm, Alarm::ForShape watch) {
  const auto same = std::ranges::find(alarm.shapes, watch.shape, &Alarm::ForShape::shape);
  if (same == alarm.shapes.end()) {
    alarm.shapes.push_back(std::move(watch));
  } else {
    same->room = std::min(same->room, watch.room);
    same->deficit = std::min(same->deficit, watch.deficit);
  }
}

// Adds what could give the lineup a place. True if a rule had a part in its failure.
bool WatchLineup(Cluster& cluster, Gang& gang, const Lineup& lineup, std::optional<ShapeCount> reach, Alarm& alarm) {
  // The rankings count what is held for the gang as taken.
  const bool inherits = std::ranges::any_of(gang.members, [](const Member* m) { return m->move_hold != nullptr; });
  if (gang.hold || inherits || !gang.wait->bookings.empty()) alarm.topics.push_back(Topic::kOpening);
  Trial trial(cluster.ledger);
  QueueTrial queue_trial(cluster.queues);
  LiftOwnClaims(gang, trial, queue_trial);
  const auto refusal = cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible});
  if (refusal) alarm.queues.push_back(refusal->queue);
  // Nodes that come add to what the root of the queues has.
  if (refusal && !refusal->queue->parent) alarm.topics.push_back(Topic::kOpening);
  for (const QueueNode* up = gang.queue; up->parent && gang.terms.may_preempt; up = up->parent) {
    if (!up->guarantee.empty() && !cluster.queues.Guarantees(*up, lineup.quota, /*adding=*/true))
      alarm.queues.push_back(up);
  }

  const std::vector<Seat> seats = lineup.party.AllSeats();
  const std::vector<ShapeCount> shapes = CountShapes(seats);
  if (const std::optional<ShapeCount> shortage = cluster.placer.Shortage(shapes)) {
    const bool reach_known = reach && reach->shape == shortage->shape && cluster.holds.all().empty();
    Watch(alarm, {shortage->shape, shortage->count, reach_known ? shortage->count - reach->count : 1});
    if (std::ranges::any_of(seats, [](const Seat& seat) { return seat.entry->pod->relations != nullptr; }))
      alarm.topics.push_back(Topic::kObjects);
    return false;
  }
  if (refusal) return false;
  for (const ShapeCount& item : shapes) Watch(alarm, {item.shape});
  if (!cluster.placer.Ruled(seats)) return false;
  alarm.topics.insert(alarm.topics.end(), {Topic::kOpening, Topic::kObjects});
  // Only affinity and spread can be helped by a pod that comes.
  const bool needs_company = std::ranges::any_of(seats, [](const Seat& seat) {
    const Relations* relations = seat.entry->pod->relations.get();
    return relations && (!relations->affinity.empty() || !relations->spread.empty());
  });
  if (needs_company) alarm.topics.push_back(Topic::kArrival);
  return true;
}

void WatchVictims(const Gang& gang, const PreemptionOutcome& preemption, Alarm& alarm) {
  alarm.at = std::min(alarm.at, preemption.retry_at);
  if (preemption.budgets_in_the_way) alarm.topics.push_back(Topic::kBudgets);
  if (gang.terms.may_preempt) alarm.topics.push_back(Topic::kVictims);
}

// The first gang did not fit, but a shorter one behind it may, on held capacity.
bool BackfillFromLine(Cluster& cluster, const Line& line) {
  Time latest = cluster.now;
  for (const Hold& hold : cluster.holds.all()) latest = std::max(latest, hold.needed_at);
  if (latest == cluster.now) return false;
  Time too_long = std::min(latest + Duration{1}, BackfillEnd(cluster, line.head()).value_or(kNever));
  for (Gang* gang : line.gangs) {
    const Time end = BackfillEnd(cluster, *gang).value_or(kNever);
    if (end >= too_long) continue;
    if (BindIfFits(cluster, *gang, MinimumLineup(cluster, *gang))) return true;
    too_long = end;
  }
  return false;
}

// True while the gang has only to wait for its victims to go.
bool AwaitsVictims(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  if (!gang.hold || gang.hold->kind != Hold::Kind::kPreemption) return false;
  {
    Trial trial(cluster.ledger);
    QueueTrial queue_trial(cluster.queues);
    LiftOwnClaims(gang, trial, queue_trial);
    LiftLeaving(cluster, trial);
    cluster.holds.LiftJuniors(*gang.hold, trial, cluster.now);
    if (!cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible, /*after_drain=*/true}) &&
        cluster.placer.Fits(lineup.party)) {
      return true;
    }
  }
  cluster.holds.End(*gang.hold, cluster.now);
  cluster.roster.Touch(gang);
  return false;
}

std::optional<Alarm> FinishReclaim(Cluster& cluster, Gang& gang) {
  const std::optional<Lineup> lineup = ReclaimingLineup(cluster, gang);
  if (!lineup) {
    cluster.holds.End(*gang.hold, cluster.now);
    cluster.roster.Touch(gang);
    return std::nullopt;
  }
  if (BindIfFits(cluster, gang, *lineup) || !AwaitsVictims(cluster, gang, *lineup)) return std::nullopt;
  Alarm alarm{.queues = {gang.queue}};
  WatchLineup(cluster, gang, *lineup, std::nullopt, alarm);
  return alarm;
}

std::optional<Alarm> Grow(Cluster& cluster, const Line& line) {
  Gang& gang = line.head();
  if (gang.hold) return FinishReclaim(cluster, gang);
  // The queue must see each member before it is asked about another, or compared with another queue.
  const bool singly = gang.queue->bounded() || !gang.wait->bookings.empty() || cluster.waitlist.Contested(line);
  Alarm alarm;
  std::set<const Shape*> full;
  std::vector<Member*> left_out;  // The first of each shape.
  int placed = 0;
  for (Member* member : PlaceableMembers(gang)) {
    if (!member->placeable() || full.contains(member->entry.shape.get())) continue;
    const std::optional<Lineup> lineup = ElasticLineup(cluster, gang, *member);
    if (!lineup) continue;
    if (BindIfFits(cluster, gang, *lineup)) {
      if (++placed == kElasticPerTurn || singly) break;
      continue;
    }
    const auto alike = [member](const Member* other) { return other->entry.shape == member->entry.shape; };
    if (std::ranges::none_of(left_out, alike)) left_out.push_back(member);
    if (!WatchLineup(cluster, gang, *lineup, std::nullopt, alarm) && lineup->members.size() == 1)
      full.insert(member->entry.shape.get());
  }
  if (placed > 0) return std::nullopt;
  if (cluster.settings.strict_fifo) return alarm;
  for (Member* member : left_out) {
    const PreemptionOutcome reclaim = ReclaimForElastic(cluster, gang, *member);
    if (reclaim.made_room) return std::nullopt;
    WatchVictims(gang, reclaim, alarm);
  }
  return alarm;
}

// True if the gang got a hold, or a better one.
bool HoldSomething(Cluster& cluster, Gang& gang, const Lineup& lineup, Alarm& alarm) {
  const Time starves_at = StarvesAt(cluster, gang);
  const bool starving = gang.hold ? gang.hold->kind == Hold::Kind::kStarvation : false;
  if (gang.wait->stage == Stage::kRepair && !starving) {
    alarm.topics.push_back(Topic::kOpening);
    if (HoldForRepair(cluster, gang, lineup)) return true;
  }
  if (cluster.now < starves_at) {
    alarm.at = std::min(alarm.at, starves_at);
    if (gang.lapsed_at) alarm.topics.push_back(Topic::kOpening);
  } else if (starving || !gang.hold) {
    const Starvation starvation = HoldForStarving(cluster, gang, lineup);
    if (starvation == Starvation::kHeld) return true;
    if (starvation == Starvation::kPutOff) alarm.at = std::min(alarm.at, NextReplan(*gang.hold));
    if (starvation == Starvation::kMustQueue) alarm.topics.push_back(Topic::kStarvationEnded);
  }
  if (gang.hold) alarm.at = std::min(alarm.at, EvictOverruns(cluster, *gang.hold));
  return false;
}

std::optional<Alarm> Complete(Cluster& cluster, Line& line) {
  Gang& gang = line.head();
  const Lineup first = MinimumLineup(cluster, gang);
  if (BindIfFits(cluster, gang, first)) return std::nullopt;
  const std::optional<Lineup> easiest = EasiestLineup(cluster, gang);
  if (easiest && BindIfFits(cluster, gang, *easiest)) return std::nullopt;
  const Lineup& lineup = easiest ? *easiest : first;
  if (cluster.settings.strict_fifo) return Alarm{.topics = {Topic::kOpening}};
  if (BackfillFromLine(cluster, line)) return std::nullopt;

  Alarm alarm;
  PreemptionOutcome preemption;
  if (AwaitsVictims(cluster, gang, lineup)) {
    alarm.queues.push_back(gang.queue);
  } else {
    preemption = Preempt(cluster, gang, lineup);
    if (preemption.made_room || HoldSomething(cluster, gang, lineup, alarm)) return std::nullopt;
    WatchVictims(gang, preemption, alarm);
  }
  if (easiest) WatchLineup(cluster, gang, first, std::nullopt, alarm);
  // Any of its spare members could turn out to complete its minimum.
  const auto unlike = [&](const Member* member) { return member->entry.shape != gang.members[0]->entry.shape; };
  if (gang.members.size() > lineup.members.size() && std::ranges::any_of(gang.members, unlike)) {
    for (const Member* member : PlaceableMembers(gang)) Watch(alarm, {member->entry.shape});
  }
  const bool ruled = WatchLineup(cluster, gang, lineup, preemption.reach, alarm);
  if (ruled && !line.signature.only) {
    // Other pods' rules go by labels, in which the gangs of a line may differ.
    gang.singular = true;
    cluster.roster.Touch(gang);
    return std::nullopt;
  }
  EvictIfStranded(cluster, gang);
  return alarm;
}

}  // namespace

std::optional<Alarm> TakeTurn(Cluster& cluster, Line& line) {
  Gang& gang = line.head();
  if (const std::optional<QuotaRefusal> refusal = MinResourcesRefusal(cluster, gang)) {
    // Nodes that come add to what the root of the queues has.
    return Alarm{.topics = refusal->queue->parent ? std::vector<Topic>{} : std::vector{Topic::kOpening},
                 .queues = {refusal->queue}};
  }
  if (gang.wait->asks_admission) {
    gang.admitted_at = cluster.now;
    cluster.roster.Touch(gang);
    return std::nullopt;
  }
  if (cluster.now < gang.not_before) {
    if (gang.wait->stage == Stage::kRepair && HoldForRepair(cluster, gang, MinimumLineup(cluster, gang)))
      return std::nullopt;
    EvictIfStranded(cluster, gang);
    return Alarm{.at = gang.not_before};
  }
  return gang.wait->stage == Stage::kElastic ? Grow(cluster, line) : Complete(cluster, line);
}

void ResumeHold(Cluster& cluster, Gang& gang) {
  if (gang.wait->stage == Stage::kElastic) {
    if (const std::optional<Lineup> lineup = ReclaimingLineup(cluster, gang)) Preempt(cluster, gang, *lineup);
  }
  if (gang.wait->asks_admission || gang.wait->stage != Stage::kMinimum) return;
  const auto nominated = [](const Member* member) { return !member->pod.nominated_node.empty(); };
  const bool preempting = std::ranges::any_of(gang.wait->required, nominated);
  if (!preempting && cluster.now < StarvesAt(cluster, gang)) return;
  const Lineup lineup = MinimumLineup(cluster, gang);
  if (preempting) {
    Preempt(cluster, gang, lineup);
  } else if (!cluster.placer.Fits(lineup.party) && !MinResourcesRefusal(cluster, gang)) {
    const Time since = StarvesAt(cluster, gang);
    if (HoldForStarving(cluster, gang, lineup) == Starvation::kHeld) gang.hold->since = since;
  }
}

}  // namespace muster
