#include "model/wishes.h"

#include <algorithm>

namespace muster {

void Wishes::FillFrom(const Wishes& other) {
  if (queue.empty()) {
    queue = other.queue;
    queue_is_hint = other.queue_is_hint;
  }
  if (topology.required_level.empty()) topology.required_level = other.topology.required_level;
  if (topology.preferred_level.empty()) topology.preferred_level = other.topology.preferred_level;
  if (!topology.required_tier) topology.required_tier = other.topology.required_tier;
  if (!topology.preferred_tier) topology.preferred_tier = other.topology.preferred_tier;
  if (needs.empty()) needs = other.needs;
  if (prefers.empty()) prefers = other.prefers;
  if (!gpu_share) gpu_share = other.gpu_share;
  if (!max_runtime) max_runtime = other.max_runtime;
  if (!last_checkpoint) last_checkpoint = other.last_checkpoint;
  if (!preemptible) preemptible = other.preemptible;
  if (!movable) movable = other.movable;
  if (!notice) notice = other.notice;
  if (!may_suspend) may_suspend = other.may_suspend;
  if (user.empty()) user = other.user;
  held |= other.held;
  bumped = std::max(bumped, other.bumped);
  requeue = std::max(requeue, other.requeue);
  revocable |= other.revocable;
  volcano_preemptable |= other.volcano_preemptable;
}

}  // namespace muster
