#include "engine/policies/reservations/clearing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "engine/policies/reservations/prospects.h"
#include "engine/policies/shared/lead.h"
#include "engine/policies/shared/move.h"

namespace muster {

namespace {

constexpr Duration kClearingRetry = std::chrono::seconds(10);
// Work that was within its time until just before the start gets this long all the same.
constexpr Duration kLeastTimeToStop = std::chrono::seconds(30);

bool EndsInTime(const Booking& booking, const Member& member) {
  return member.gang->DeclaredEnd(member) <= booking.window.start;
}

// The pods on the place's node that are not the reservation's own, and what is left beside them when it starts.
struct Occupants {
  Occupants(const Cluster& cluster, const Booking& booking, const Allocation& place, bool with_leaving)
      : node(cluster.ledger.state(place.node)), left(node.empty) {
    const Time start = std::max(booking.window.start, cluster.now);
    for (const Allocation* other : node.allocations) {
      if (other->hold && !dynamic_cast<const Booking*>(other->hold->owner)) continue;
      if (other->hold && !other->interval.Contains(start)) continue;
      Member* member = MemberOf(*other);
      if (member && ((member->leaving() && !with_leaving) || (!booking.active && IsOwnWork(booking, *member))))
        continue;
      left.Apply(*other, -1);
      if (member && !IsOwnWork(booking, *member) && (member->ours || other->shape->uses_devices || !booking.spec.nodes))
        pods.push_back(member);
    }
  }

  const NodeState& node;
  Capacity left;
  std::vector<Member*> pods;
};

class Clearer {
 public:
  Clearer(Cluster& cluster, const Booking& booking, const PlanSink& apply)
      : cluster_(cluster), booking_(booking), apply_(apply) {}

  Time Run() {
    for (const Placeholder& place : booking_.hold->places) ClearNode(place.allocation);
    for (const QueueNode* up = booking_.queue; up; up = up->parent) {
      for (const Need& limit : up->limit) ClearQuota(*up, limit);
    }
    return next_;
  }

 private:
  // Those that end by themselves first, then what can be preempted, the lowest and the youngest.
  void Order(std::vector<Member*>& pods) const {
    std::ranges::sort(pods, {}, [this](const Member* member) {
      return std::tuple(!EndsInTime(booking_, *member), !CanBeCleared(cluster_, booking_, *member),
                        !member->gang->terms.preemptible, member->gang->rank.priority,
                        -member->since.time_since_epoch().count(), member->serial);
    });
  }

  void ClearNode(const Allocation& place) {
    Occupants occupants(cluster_, booking_, place, /*with_leaving=*/false);
    std::erase_if(occupants.pods, [this](const Member* member) { return !MustGiveWay(cluster_, booking_, *member); });
    Order(occupants.pods);
    const auto crowded = [&](const Allocation& allocation) {
      return FallsShort(occupants.node, occupants.left, allocation);
    };
    std::vector<Member*> victims;
    for (Member* member : occupants.pods) {
      if (!booking_.spec.nodes && !(crowded(place) && crowded(member->allocation))) continue;
      occupants.left.Apply(member->allocation, +1);
      victims.push_back(member);
    }
    // Nothing goes for a place that something else would still have.
    if (!booking_.spec.nodes && crowded(place)) return;
    for (Member* member : victims) Stop(*member);
  }

  void ClearQuota(const QueueNode& queue, const Need& limit) {
    if (!booking_.hold->quota.Find(limit.resource) && !booking_.quota.Find(limit.resource)) return;
    int64_t excess = queue.Taken(limit.resource) - limit.amount;
    if (excess <= 0) return;
    // Its owners pass those that wait for the quota, and those that are for later.
    for (const Hold& hold : cluster_.ledger.holds().all()) {
      if (queue.Covers(*hold.queue) && (hold.queues_for_capacity() || hold.interval.start >= booking_.window.end))
        excess -= hold.quota.Find(limit.resource).value_or(0);
    }
    std::vector<Member*> borrowers;
    for (const Gang& gang : cluster_.cache.gangs()) {
      for (Member* member :
           excess > 0 && gang.queue && queue.Covers(*gang.queue) ? BoundMembersOf(gang) : std::vector<Member*>()) {
        const bool borrowed = CanBeCleared(cluster_, booking_, *member) ||
                              (member->drew_on_reservation && MustGiveWay(cluster_, booking_, *member));
        if (borrowed && !IsOwnWork(booking_, *member)) borrowers.push_back(member);
      }
    }
    Order(borrowers);
    std::ranges::stable_partition(borrowers, [this](const Member* member) { return chosen_.contains(member->gang); });
    for (Member* member : borrowers) {
      Quota quota;
      cluster_.ledger.AddQuota(member->allocation, quota);
      if (excess <= 0 || !quota.Find(limit.resource)) continue;
      excess -= *quota.Find(limit.resource);
      Stop(*member);
    }
  }

  void Stop(Member& member) {
    if (!member.bound()) return;
    Gang& gang = *member.gang;
    chosen_.insert(&gang);
    const Time start = booking_.window.start;
    const bool overran = EndsInTime(booking_, member);
    const Time due = std::max(start - LeadOf(member, cluster_.settings), overran ? gang.DeclaredEnd(member) : Time{});
    if (cluster_.now < due) {
      next_ = std::min(next_, due);
      return;
    }
    const std::string message =
        overran ? fmt::format(
                      "It ran past its max-runtime of {} on capacity held for {}",
                      FormatDuration(std::chrono::round<std::chrono::seconds>(gang.DeclaredEnd(member) - member.since)),
                      booking_.Title())
                : fmt::format("Its place is booked for {}{}", booking_.Title(),
                              start > cluster_.now ? " from " + FormatTime(start) : "");
    const std::string reason = overran ? "BackfillOverrun" : "Reserved";
    const std::array<Member*, 1> alone = {&member};
    const bool is_spare = !overran && Tally::OfCounted(gang.spec, gang.members).CanSpare(alone);
    Plan plan = is_spare ? Plan{.evictions = {{&member, reason, message}}} : PlanToEvictWhole(gang, reason, message);
    // Its count of bound members is out of date if one has just been stopped.
    plan.breaks_minimums = true;
    if (start > booking_.spec.created) plan.gone_by = std::max(start, cluster_.now + kLeastTimeToStop);
    if (!apply_(std::move(plan))) next_ = std::min(next_, cluster_.now + kClearingRetry);
  }

  Cluster& cluster_;
  const Booking& booking_;
  const PlanSink& apply_;
  std::set<const Gang*> chosen_;
  Time next_ = kNever;
};

}  // namespace

Time LendingEnds(const Cluster& cluster, const Booking& booking) {
  Duration lead = kLeastTimeToStop + kClearingMargin;
  for (const NodeId node : booking.Nodes()) {
    for (const Allocation* allocation : cluster.ledger.state(node).allocations) {
      const Member* member = MemberOf(*allocation);
      if (member && member->ours && member->gang->queue) lead = std::max(lead, LeadOf(*member, cluster.settings));
    }
  }
  return booking.window.start - lead;
}

Time ClearForStart(Cluster& cluster, const Booking& booking, const PlanSink& apply) {
  if (!booking.hold || booking.lent || cluster.now < booking.window.start - kLongestLead) return kNever;
  return Clearer(cluster, booking, apply).Run();
}

bool IsOccupied(const Cluster& cluster, const Booking& booking) {
  return booking.hold && std::ranges::any_of(booking.hold->places, [&](const Placeholder& place) {
           const Occupants occupants(cluster, booking, place.allocation, /*with_leaving=*/true);
           return !occupants.pods.empty() &&
                  (booking.spec.nodes || FallsShort(occupants.node, occupants.left, place.allocation));
         });
}

}  // namespace muster
