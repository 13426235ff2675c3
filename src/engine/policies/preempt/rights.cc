#include "engine/policies/preempt/rights.h"

#include <algorithm>

#include "engine/base/amounts.h"

namespace muster {
namespace {

// The queue on the way up from `queue` at which its path parts from that of `other`.
const QueueNode& SideOf(const QueueNode& queue, const QueueNode& other) {
  const QueueNode* side = &queue;
  while (!side->Covers(other) && !side->parent->Covers(other)) side = side->parent;
  return *side;
}

double GpusPerWeight(const QueueNode& queue, ResourceId gpu, int64_t more) {
  return static_cast<double>(queue.Taken(gpu) + more) / std::max(queue.spec.weight, 1);
}

// At any level below `top`. Were this queue to pay for its branch, it would only take the GPUs back from that sibling.
bool HasHeavierSibling(const QueueNode& queue, const QueueNode& top, ResourceId gpu) {
  for (const QueueNode* up = &queue; up != &top; up = up->parent) {
    const auto heavier = [up, gpu](const QueueNode* sibling) {
      return sibling->spec.priority == up->spec.priority
                 ? GpusPerWeight(*sibling, gpu, 0) > GpusPerWeight(*up, gpu, 0)
                 : sibling->spec.priority < up->spec.priority && sibling->Taken(gpu) > 0;
    };
    if (std::ranges::any_of(up->parent->children, heavier)) return true;
  }
  return false;
}

// One vendor's GPUs are no use to work that needs another's, so each has its own shares.
ResourceId AcceleratorIn(const Quota& quota, const ResourceNames& names) {
  const auto found =
      std::ranges::find_if(quota, [&](const Need& need) { return need.amount > 0 && names.IsGpu(need.resource); });
  return found == quota.end() ? kGpuId : found->resource;
}

bool TakesByShare(const Cluster& cluster, const Quota& quota) {
  return cluster.settings.preemption.fair_share && GpuMilliIn(quota, cluster.ledger.resources()) > 0 &&
         cluster.ledger.queues().all().size() > 1;
}

}  // namespace

bool PreemptionRights::MayReclaim(const Cluster& cluster, const Gang& gang, const Quota& quota) {
  return TakesByShare(cluster, quota) || cluster.ledger.queues().Guarantor(*gang.queue, quota) != nullptr;
}

PreemptionRights::PreemptionRights(const Cluster& cluster, const Gang& gang, const Quota& quota)
    : queues_(cluster.ledger.queues()), gang_(gang), gpu_(AcceleratorIn(quota, cluster.ledger.resources())) {
  cluster.ledger.work().Spend(4 * std::ssize(queues_.all()));
  for (const auto& [name, other] : queues_.all()) {
    if (other.get() == gang.queue || !other->in_tree) continue;
    Standing& standing = standings_[other.get()];
    const QueueNode& own_side = SideOf(*gang.queue, *other);
    standing.other_side = &SideOf(*other, *gang.queue);
    for (const QueueNode* up = other.get(); up != standing.other_side->parent; up = up->parent)
      standing.reclaimable &= up->spec.reclaimable;
    standing.guarantor = queues_.Guarantor(*gang.queue, quota, &own_side);
    standing.own_side = &own_side;
    standing.own_share = GpusPerWeight(own_side, gpu_, quota.Find(gpu_).value_or(0));
    // A queue and one below it have no shares to compare.
    standing.by_share =
        !standing.guarantor && TakesByShare(cluster, quota) && own_side.parent == standing.other_side->parent;
    standing.last_resort = standing.by_share ? HasHeavierSibling(*other, *standing.other_side, gpu_)
                                             : standing.guarantor && standing.guarantor != &own_side;
    standing.deserves_more = !standing.guarantor && queues_.WeightedShare(own_side, cluster.now) <=
                                                        queues_.WeightedShare(*standing.other_side, cluster.now);
  }
}

// Priority counts between queues only in favour of the one with the smaller share, or it would undo the weights.
PreemptionRights::Right PreemptionRights::Over(const QueueNode& queue, int32_t priority) const {
  const bool outranks = priority < gang_.wait->priority;
  if (&queue == gang_.queue || priority == kLeftoverPriority) return outranks ? Right::kByPriority : Right::kNone;
  const Standing& standing = With(queue);
  if (!standing.reclaimable) return Right::kNone;
  if (standing.guarantor) return Right::kByGuarantee;
  if (!standing.by_share) return outranks && standing.deserves_more ? Right::kByPriority : Right::kNone;
  return standing.own_side->spec.priority >= standing.other_side->spec.priority ? Right::kByShare : Right::kNone;
}

// A guarantee may take a gang that straddles the other queue's own guarantee. Priority may not, since what was left
// would then be entitled to take it back.
bool PreemptionRights::StillOwed(const QueueNode& queue, const Quota& taken) const {
  const Standing& standing = With(queue);
  if (standing.by_share) {
    const int64_t gpus = taken.Find(gpu_).value_or(0);
    // The other side is left no worse off than this one, so it could never take the GPUs back in the same way.
    const bool fair = standing.own_side->spec.priority > standing.other_side->spec.priority ||
                      standing.own_share <= GpusPerWeight(*standing.other_side, gpu_, -gpus);
    if (gpus == 0 || !fair) return false;
  }
  for (const QueueNode* up = &queue; up != standing.other_side->parent; up = up->parent) {
    if (queues_.Guarantees(*up, taken, /*adding=*/false)) return false;
    const auto dips = [&](const Need& need) {
      return up->Taken(need.resource) - need.amount < up->guarantee.Find(need.resource).value_or(0);
    };
    if (!standing.guarantor && std::ranges::any_of(taken, dips)) return false;
  }
  return true;
}

}  // namespace muster
