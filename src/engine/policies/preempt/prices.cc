#include "engine/policies/preempt/prices.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "engine/gangs/gang.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"

namespace muster {

int64_t VictimRank(VictimKind kind, const QueueNode& queue, int32_t priority, bool last_resort) {
  if (priority == kLeftoverPriority) return 0;
  const int64_t queue_priority = std::clamp(queue.spec.priority, 0, (1 << 24) - 1);
  return (int64_t{last_resort} << 61) + (int64_t{kind != VictimKind::kHold} << 60) + (queue_priority << 35) +
         4 * (int64_t{priority} - INT32_MIN) + static_cast<int64_t>(kind);
}

Time SavedAt(const Member& member) {
  // A pod that an earlier leader gave notice has had its chance to save, and is the one to take again.
  if (member.pod.stop_at != kNever) return kNever;
  return std::max(member.since, member.gang->wishes().last_checkpoint.value_or(member.since));
}

double WorkLost(int64_t gpu_milli, Time saved_at, Time now) {
  return static_cast<double>(gpu_milli) *
         static_cast<double>((std::max(now - saved_at, Duration{0}) + std::chrono::seconds(1)).count());
}

int64_t GpusAtStake(Ledger& ledger, const Member& member) {
  int64_t milli = member.shape().gpu_milli;
  for (const std::string& claim : member.allocation.shared_claims)
    milli += ledger.devices().claim_sets().MilliOf(claim);
  return milli > 0 ? milli : member.shape().uses_devices ? kWholeGpu : 1;
}

VictimFloors::Floor VictimFloors::Measure(NodeId node) const {
  const NodeState& state = ledger_.state(node);
  ledger_.work().Spend(2 + 2 * std::ssize(state.allocations));
  Floor floor{.revision = ledger_.revision(node)};
  Capacity after_drain = state.free;
  for (const Allocation* allocation : state.allocations) {
    const Member* member = MemberOf(*allocation);
    if (member && member->leaving()) {
      floor.has_leaving = true;
      after_drain.Apply(*allocation, +1);
    }
    if (!member || !member->evictable() || !member->bound()) continue;
    const Gang& gang = *member->gang;
    const bool has_spares = gang.counted > gang.spec.min_members() && gang.terms.spares_preemptible;
    if (gang.terms.exempt || (!gang.terms.preemptible && !has_spares)) continue;
    const int32_t priority = has_spares ? gang.PriorityOf(*member) : gang.rank.priority;
    floor.rank = std::min(floor.rank, VictimRank(has_spares ? VictimKind::kSpare : VictimKind::kWhole, *gang.queue,
                                                 priority, /*last_resort=*/false));
    floor.priority = std::min(floor.priority, priority);
    floor.saved_at = std::max(floor.saved_at, SavedAt(*member));
    floor.largest = std::max(floor.largest, member->shape().gpu_milli);
    // What a share given as memory takes is not in its shape.
    floor.evictable += member->shape().gpu_milli + int64_t{member->shape().direct_gpus().count} * kWholeGpu;
  }
  floor.free_after_drain = state.GpuMilli(after_drain);
  return floor;
}

}  // namespace muster
