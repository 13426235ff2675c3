#include "engine/ledger/holds.h"

#include <algorithm>

#include "engine/base/check.h"
#include "engine/ledger/ledger.h"
#include "engine/nodes/domains.h"

namespace muster {

void Hold::Cover(const Allocation& allocation) {
  Allocation& place = places.emplace_back(*allocation.pod, allocation.shape).allocation;
  place.node = allocation.node;
  place.shared_claims = allocation.shared_claims;
  place.grants = allocation.grants;
}

std::vector<NodeId> Hold::Nodes() const {
  std::vector<NodeId> nodes;
  nodes.reserve(places.size());
  for (const Placeholder& place : places) nodes.push_back(place.allocation.node);
  SortUnique(nodes);
  return nodes;
}

bool Hold::Precedes(const Hold& other) const {
  if (on_free_capacity() || other.on_free_capacity()) return !other.on_free_capacity();
  if (awaits == Awaits::kVictims) return seniority < other.seniority;
  return other.queues_for_capacity() && (!priority || serial < other.serial);
}

Hold& Holds::Begin(Hold hold, Time now) {
  MUSTER_CHECK(hold.owner && hold.queue);
  hold.seniority = hold.serial = next_serial_++;
  if (Hold* old = hold.owner->hold) {
    if (old->awaits == hold.awaits && std::ranges::includes(old->Nodes(), hold.Nodes()))
      hold.seniority = old->seniority;
    End(*old, now);
  }
  Hold& begun = holds_.emplace_hint(holds_.end(), hold.serial, std::move(hold))->second;
  begun.owner->hold = &begun;
  by_start_[{begun.interval.start, begun.serial}] = &begun;
  by_expiry_[{begun.expires, begun.serial}] = &begun;
  if (begun.priority) priorities_.insert(*begun.priority);
  if (begun.short_queue) in_turn_[begun.serial] = &begun;

  for (Placeholder& place : begun.places) {
    place.allocation.held = true;
    place.allocation.hold = &begun;
    place.allocation.interval = begun.interval;
    ledger_.Charge(place.allocation);
    ledger_.AddQuota(place.allocation, begun.quota);
    if (begun.queues_for_capacity())
      queued_gpu_milli_ += std::max<int64_t>(place.allocation.shape->gpu_milli, kWholeGpu);
    changed_nodes_.push_back(place.allocation.node);
  }
  if (begun.promised) begun.quota = *begun.promised;
  begun.promise.user = begun.user;
  begun.promise.Add(Account::kPromised, begun.quota);
  if (begun.pinned) begun.promise.Add(Account::kPinned, begun.quota);
  ledger_.queues().Repost(nullptr, {}, begun.queue, begun.promise, now);
  ledger_.queues().Repost(nullptr, {}, begun.queue, begun.drawn, now);
  return begun;
}

void Holds::End(Hold& hold, Time now) {
  MUSTER_CHECK(!hold.lifted);
  for (Placeholder& place : hold.places) {
    ledger_.Vacate(place.allocation);
    if (hold.queues_for_capacity())
      queued_gpu_milli_ -= std::max<int64_t>(place.allocation.shape->gpu_milli, kWholeGpu);
    changed_nodes_.push_back(place.allocation.node);
  }
  ledger_.queues().Repost(hold.queue, hold.promise, nullptr, {}, now);
  ledger_.queues().Repost(hold.queue, hold.drawn, nullptr, {}, now);
  hold.owner->hold = nullptr;
  by_start_.erase({hold.interval.start, hold.serial});
  by_expiry_.erase({hold.expires, hold.serial});
  if (hold.priority) priorities_.erase(priorities_.find(*hold.priority));
  in_turn_.erase(hold.serial);
  holds_.erase(uint64_t{hold.serial});
}

void Holds::Update(Hold& hold, QueueNode* queue, int32_t priority, Time now) {
  QueueNode* const before = std::exchange(hold.queue, queue);
  ledger_.queues().Repost(before, hold.promise, queue, hold.promise, now);
  ledger_.queues().Repost(before, hold.drawn, queue, hold.drawn, now);
  if (!hold.priority || hold.priority == priority) return;
  priorities_.erase(priorities_.find(*hold.priority));
  priorities_.insert(*(hold.priority = priority));
}

void Holds::SetExpiry(Hold& hold, Time expires) {
  by_expiry_.erase({std::exchange(hold.expires, expires), hold.serial});
  by_expiry_[{expires, hold.serial}] = &hold;
}

void Holds::SetStart(Hold& hold, Time start) {
  if (start == hold.interval.start) return;
  by_start_.erase({std::exchange(hold.interval.start, start), hold.serial});
  by_start_[{start, hold.serial}] = &hold;
  for (Placeholder& place : hold.places) ledger_.SetInterval(place.allocation, hold.interval);
}

}  // namespace muster
