#include "tests/engine/properties/checks/grounds.h"

#include <algorithm>

#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/time_rules.h"

namespace muster::properties {
namespace {

// A gang goes whole once there are grounds against any member that has a place.
template <typename Test>
bool AnyMember(const Belief& belief, const Pod& victim, Test test) {
  return std::ranges::any_of(belief.GangNamed(GangOf(victim)).members,
                             [&](const Pod* member) { return belief.IsPlaced(*member) && test(*member); });
}

std::string WhyNoRightToDisplace(const Turn& turn, const Pod& victim, bool by_priority, const std::string& name) {
  const Belief& belief = turn.belief;
  const Belief::Gang gang = belief.GangNamed(name);
  if (gang.members.empty()) return "it names no gang that it is for";
  const Pod& claimant = *gang.members[0];
  if (!IsPreemptible(belief.seen(), victim)) return "it is not preemptible";
  if (!claimant.may_preempt) return "that gang may not preempt";
  if (by_priority)
    return claimant.priority > victim.priority || HasEnded(belief.seen(), victim) ? "" : "its priority is not lower";
  if (WishesOf(claimant).queue == WishesOf(victim).queue) return "a queue cannot reclaim from itself";
  // That shares settle is checked by the cluster's coming to rest.
  if (turn.settings.preemption.fair_share) return {};
  for (const auto* up = belief.seen().Find<Queue>(WishesOf(claimant).queue); up;
       up = belief.seen().Find<Queue>(up->parent)) {
    // A parent has the guarantees of its children.
    if (!up->guarantee.empty() || up->ref.name == "parent") return {};
  }
  return "that gang's queue has no guarantee";
}

std::string WhyNotMovable(const Pod& victim) {
  return WishesOf(victim).movable == true && !victim.controller_uid.empty() ? "" : "it is not movable";
}

bool HasSuspectGpu(const Belief& belief, const Pod& pod) {
  const Place place = belief.PlaceOf(pod);
  const auto* inventory = belief.seen().Find<GpuNode>(place.node);
  return inventory && std::ranges::any_of(inventory->gpus, [&](const Gpu& gpu) {
           return gpu.health == GpuHealth::kSuspect && std::ranges::count(place.gpus, gpu.uuid) > 0;
         });
}

std::string WhyNotReserved(const Turn& turn, const Pod& victim, const std::string& name) {
  // For the writes, and for a controller to act.
  constexpr Duration kMargin = std::chrono::seconds(15);
  const Belief& belief = turn.belief;
  const ClusterState& seen = belief.seen();
  const auto* reservation = seen.Find<Reservation>(name);
  const std::optional<Window> window = reservation ? WindowOf(*reservation, turn.now) : std::nullopt;
  if (!window) return "it names no reservation";
  if (turn.now < window->start - NoticeOf(seen, victim) - GraceOf(seen, victim) - kMargin)
    return "that reservation is not due yet";
  const ReservationStatus& status = belief.StatusOf(*reservation);
  // The status may have changed again in the same turn.
  const auto is_on_its_nodes = [&](const Pod& pod) {
    const std::string node = belief.PlaceOf(pod).node;
    return std::ranges::count(status.nodes, node) > 0 || turn.held_before.MilliOn(node, name) > 0;
  };
  if (!AnyMember(belief, victim, is_on_its_nodes)) return "it is not on that reservation's nodes";
  const auto must_yield = [&](const Pod& pod) {
    const bool limited =
        TimeLimitOf(seen, pod) && belief.RunningSince(GangOf(pod)) + *TimeLimitOf(seen, pod) <= window->start;
    return HasEnded(seen, pod) || limited || (IsPreemptible(seen, pod) && reservation->preempt) ||
           (status.booked_at && std::max(belief.BoundAt(pod), pod.scheduled.value_or(Time{})) >= *status.booked_at);
  };
  return AnyMember(belief, victim, must_yield) ? "" : "it was there first, and need not yield";
}

std::string WhyNoOverrun(const Turn& turn, const Pod& victim, const std::string& holder) {
  const Belief& belief = turn.belief;
  if (!AnyMember(belief, victim, [&](const Pod& member) { return belief.DeclaredEnd(member) <= turn.now; }))
    return "it is within its time";
  return IsPreemptible(belief.seen(), victim) || WhyNotReserved(turn, victim, holder).empty() ? ""
                                                                                              : "it is not preemptible";
}

// The rest of a job goes with pods whose eviction would fail it, or because an earlier leader suspended it.
std::string WhyNotRequeued(const Turn& turn, const Pod& victim) {
  if (turn.belief.WasRequeued(victim)) return {};
  const Lifecycle* job = LifecycleOf(turn.belief.seen(), GangOf(victim));
  if (!job || !job->failures_left) return "no eviction would fail its job";
  const auto goes_for_a_cause = [&](const Pod* member) {
    const auto stop = std::ranges::find(turn.victims, member, &Turn::Victim::pod);
    return stop == turn.victims.end() ? turn.belief.IsLeaving(*member) : stop->evict->reason != "JobRequeued";
  };
  const auto failures = std::ranges::count_if(turn.belief.GangNamed(GangOf(victim)).members, goes_for_a_cause);
  return failures > *job->failures_left ? "" : "its job can bear the loss of the others";
}

std::string WhyNotBroken(const Turn& turn, const Pod& victim) {
  const Belief& belief = turn.belief;
  const Belief::Gang gang = belief.GangNamed(GangOf(victim));
  std::vector<const Pod*> had = gang.Counted();
  for (const Turn::Victim& other : turn.victims) {
    if (GangOf(*other.pod) == GangOf(victim) && other.notice_ends == kNever) had.push_back(other.pod);
  }
  const GangRules rules(belief.seen(), victim);
  if (std::ssize(had) >= rules.min_members())
    return rules.WhyTorn(victim, had).empty() ? "its gang and subgroup are whole" : "";
  const Lifecycle* job = LifecycleOf(belief.seen(), GangOf(victim));
  return turn.settings.broken_gang_timeout || (job && job->useless_in_part) ? "" : "it may be of use in part";
}

std::string WhyNotPastLimit(const Turn& turn, const Pod& victim) {
  const ClusterState& seen = turn.belief.seen();
  const std::optional<Duration> limit = TimeLimitOf(seen, victim);
  if (!limit) return "its queue has no limit";
  const Time end = turn.belief.RunningSince(GangOf(victim)) + *limit;
  return turn.now >= end - NoticeOf(seen, victim) ? "" : "it is within its limit";
}

}  // namespace

std::string WhyNoGrounds(const Turn& turn, const Pod& victim, std::string_view reason, const std::string& message) {
  const Belief& belief = turn.belief;
  if (reason == "Preempted" || reason == "Reclaimed")
    return WhyNoRightToDisplace(turn, victim, reason == "Preempted", NameIn(message));
  if (reason == "Defragmented") return WhyNotMovable(victim);
  if (reason == "BackfillOverrun") return WhyNoOverrun(turn, victim, NameIn(message));
  if (reason == "Reserved") return WhyNotReserved(turn, victim, NameIn(message));
  if (reason == "JobRequeued") return WhyNotRequeued(turn, victim);
  if (reason == "BrokenGang") return WhyNotBroken(turn, victim);
  if (reason == "TimeLimitExceeded") return WhyNotPastLimit(turn, victim);
  if (reason == "GpuSuspect") {
    const bool suspect = AnyMember(belief, victim, [&](const Pod& member) { return HasSuspectGpu(belief, member); });
    return suspect ? WhyNotMovable(victim) : "its gang has no suspect GPU";
  }
  if (IsForBadGpu(reason)) {
    const Place place = belief.PlaceOf(victim);
    const std::vector<std::string> bad = BadGpusOn(belief.seen(), place.node);
    return std::ranges::find_first_of(place.gpus, bad) != place.gpus.end() ? "" : "it has no bad GPU";
  }
  if (reason == "GangEviction") return victim.doomed ? "" : "no eviction of its gang had begun";
  return reason == "GangTimeout" ? "" : "no generated setting gives that reason";
}

}  // namespace muster::properties
