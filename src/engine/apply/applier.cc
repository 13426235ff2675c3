#include "engine/apply/applier.h"

#include <fmt/format.h>

#include <chrono>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/gangs/cache.h"
#include "engine/gangs/events.h"
#include "engine/gangs/member.h"
#include "engine/gangs/migrations.h"
#include "engine/gangs/terms.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/quota/queue_tree.h"

namespace muster {

using namespace std::chrono_literals;

bool Applier::Apply(Plan plan) {
  if (!Permits(cluster_, plan)) return false;
  if (!plan.evictions.empty()) WidenToWholeJobs(cluster_, plan);
  if (!plan.binds.empty()) {
    // What a gang takes beyond its own hold, it has taken from others' on the promise to be gone in time.
    const bool had_hold = plan.binds[0]->gang->hold != nullptr;
    for (Member* member : plan.binds) {
      const NodeState& node = cluster_.ledger.state(member->allocation.node);
      const bool borrows = plan.promised_end != kNever && !had_hold &&
                           (plan.borrows_quota || (node.held_allocations > 0 && Overdrawn(node, member->allocation)));
      member->promised_end = borrows ? plan.promised_end : kNever;
    }
  }
  if (plan.placements) plan.placements->Commit();

  for (Hold* hold : plan.ended) End(*hold);
  for (Hold* hold : plan.displaced) Displace(*hold, plan);
  if (plan.needed_sooner) cluster_.ledger.holds().SetStart(*plan.needed_sooner->first, plan.needed_sooner->second);
  std::optional<ObjectRef> beneficiary;
  if (plan.hold) {
    for (const Placeholder& place : plan.hold->places) {
      if (!plan.evictions.empty() && !beneficiary && cluster_.cache.Find(place.pod.ref)) beneficiary = place.pod.ref;
    }
    Begin(std::move(*plan.hold));
  }
  if (!plan.evictions.empty()) {
    evictor_.Evict(plan, beneficiary);
    BeginMigrations(plan);
  }
  for (Member* member : plan.binds) {
    binder_.Bind(*member);
    if (member->gang->terms.idled) cluster_.history.SetMark(Mark::kIdled, member->pod.controller_uid, false);
    if (member->gang->vacancies) member->gang->vacancies->Fill(*member, cluster_.cache.NodeNameOf(*member));
    if (!member->migration) continue;
    if (member->migration->hold) End(*member->migration->hold);
    cluster_.migrations.Arrive(*member->migration, cluster_.cache.NodeNameOf(*member));
  }
  std::ranges::move(plan.reports, std::back_inserter(decisions_));
  return true;
}

void Applier::BeginMigrations(const Plan& plan) {
  const Duration timeout = cluster_.settings.rescheduling.hold_timeout;
  for (const Plan::Eviction& eviction : plan.evictions) {
    if (!eviction.migrates) continue;
    // Some controllers make the replacement only once the pod has gone.
    const Time expires = std::max(cluster_.now + timeout, eviction.member->gone_by + timeout / 2);
    Migration& migration = cluster_.migrations.Begin(*eviction.member, expires);
    if (eviction.destination) Begin(HoldFor(cluster_, migration, *eviction.destination));
    if (plan.breaks_minimums) cluster_.migrations.CoverCompanions(*eviction.member, expires);
  }
}

void Applier::TouchOwner(HoldOwner& owner) {
  if (auto* gang = dynamic_cast<Gang*>(&owner); gang && !Cache::IsSpent(*gang)) cluster_.cache.Touch(*gang);
  const auto* migration = dynamic_cast<const Migration*>(&owner);
  const Member* heir = migration && !migration->heir.empty() ? cluster_.cache.Find(migration->heir) : nullptr;
  if (heir && heir->gang) cluster_.cache.Touch(*heir->gang);
}

void Applier::Begin(Hold hold) {
  if (hold.owner->hold && hold.owner->hold->queues_for_capacity() && !hold.queues_for_capacity())
    cluster_.events.Raise(Event::kRoomForHolds);
  const Hold& begun = cluster_.ledger.holds().Begin(std::move(hold), cluster_.now);
  TouchOwner(*begun.owner);
  if (begun.awaits == Hold::Awaits::kVictims) TouchSlowLeavers(begun);
  if (begun.awaits != Hold::Awaits::kRunningWork) return;
  // After a restart, or when a hold moves, work may be on its nodes that it holds to an end.
  for (const NodeId node : begun.Nodes()) {
    for (const Allocation* other : cluster_.ledger.state(node).allocations) {
      const Member* member = MemberOf(*other);
      if (!member || !member->ours || !member->gang->terms.wishes) continue;
      const bool in_time = Backfilled(*member, begun) && member->gang->DeclaredEnd(*member) > cluster_.now;
      if (in_time != (other->interval.end != kNever)) cluster_.cache.Touch(*member->gang);
    }
  }
}

void Applier::TouchSlowLeavers(const Hold& hold) {
  for (const NodeId node : hold.Nodes()) {
    for (const Allocation* other : cluster_.ledger.state(node).allocations) {
      const Member* member = MemberOf(*other);
      if (member && member->ours && member->pod.terminating && GraceOf(*member) < member->pod.grace_period)
        cluster_.cache.Touch(*member->gang);
    }
  }
}

// A hold lasts for as long as any pod that was leaving when it began may take.
bool Applier::Prolong(Hold& hold) {
  if (hold.awaits != Hold::Awaits::kVictims) return false;
  Time until = kNever;
  for (const auto& [serial, member] : cluster_.cache.leaving()) {
    if (member->leaving_since <= hold.since && member->Draining(cluster_.now))
      until = std::min(until, member->DrainDeadline());
  }
  if (until == kNever) return false;
  cluster_.ledger.holds().SetExpiry(hold, until);
  // Its turn will show whether those are the pods that it waits for.
  TouchOwner(*hold.owner);
  return true;
}

void Applier::End(Hold& hold) {
  if (hold.awaits != Hold::Awaits::kVictims) cluster_.events.Raise(Event::kRoomForHolds);
  // A hold on quota alone leaves no opening to tell of its end.
  if (hold.places.empty()) cluster_.events.CountChange();
  TouchOwner(*hold.owner);
  cluster_.ledger.holds().End(hold, cluster_.now);
}

void Applier::Displace(Hold& hold, const Plan& plan) {
  if (Gang* gang = GangOf(hold)) {
    // It goes without another hold for a while, so that two gangs cannot trade one back and forth.
    gang->starves_from = cluster_.now + 10s;
    if (gang->vacancies) cluster_.cache.ClearVacancies(*gang);
  } else {
    for (ObjectRef& ref : hold.owner->Representatives()) {
      decisions_.emplace_back(Notice{std::move(ref), true, "HoldDisplaced",
                                     fmt::format("The place held for {} goes to {}, which outranks it",
                                                 hold.owner->Title(), plan.hold->owner->Title())});
    }
  }
  End(hold);
}

void Applier::Expire(Hold& hold) {
  if (Prolong(hold)) return;
  Gang* gang = GangOf(hold);
  const bool for_replacements = hold.awaits == Hold::Awaits::kReplacements;
  if (gang && !for_replacements) {
    // Others get a turn at the capacity before it is held again.
    gang->starves_from = cluster_.now + std::max<Duration>(cluster_.settings.holds.starvation_delay.value_or(0s), 1min);
    gang->lapsed_at = cluster_.cache.departures();
  }
  const std::string_view cause = !gang                            ? "it was not bound"
                                 : for_replacements               ? "the members that had gone were not replaced"
                                 : gang->holds_for_late_members() ? "the members that it was for were not created"
                                                                  : "the gang could not start";
  const std::string places = hold.places.size() == 1 ? "1 place" : fmt::format("{} places", hold.places.size());
  for (ObjectRef& ref : hold.owner->Representatives()) {
    decisions_.emplace_back(Notice{std::move(ref), true, "HoldExpired",
                                   fmt::format("The hold of {} for {} expired after {}: {}", places,
                                               hold.owner->Title(), FormatDuration(cluster_.now - hold.since), cause)});
  }
  End(hold);
}

void Applier::Follow(Gang& gang) {
  binder_.BindAgain(gang);
  evictor_.Follow(gang);
  if (gang.hold && gang.wait && !gang.HoldAwaits(Hold::Awaits::kReplacements))
    cluster_.ledger.holds().Update(*gang.hold, gang.queue, gang.wait->priority, cluster_.now);
}

void Applier::QueuesChanged() {
  for (Migration& migration : cluster_.migrations.all()) {
    if (!migration.hold) continue;
    QueueNode* queue = ChooseQueue(cluster_, migration.pod.ns, migration.queue, /*is_hint=*/true).queue;
    cluster_.ledger.holds().Update(*migration.hold, queue, migration.priority.value_or(0), cluster_.now);
  }
}

void Applier::Tick() {
  Holds& holds = cluster_.ledger.holds();
  while (holds.FirstToExpire() && holds.FirstToExpire()->expires <= cluster_.now) Expire(*holds.FirstToExpire());
  for (Hold* hold : evictor_.Tick()) End(*hold);
}

Time Applier::NextWake() const {
  const Hold* first = cluster_.ledger.holds().FirstToExpire();
  return std::min(evictor_.NextWake(), first ? first->expires : kNever);
}

}  // namespace muster
