#include "engine/queue/sleepers.h"

#include <algorithm>
#include <chrono>
#include <span>

#include "engine/base/amounts.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/holds.h"
#include "engine/placement/rankings.h"

namespace muster {
namespace {

// A search for victims is dear, so the openings that might make one succeed are gathered for this long.
constexpr Duration kCreditInterval = std::chrono::seconds(1);

bool HasGuarantee(const QueueNode* queue) {
  return queue && queue->parent && (!queue->guarantee.empty() || HasGuarantee(queue->parent));
}

}  // namespace

void Sleepers::Sleep(EquivalenceClass& equivalents, QueueingHint hint) {
  Wake(equivalents);
  queue_.SetState(equivalents, EquivalenceClass::State::kAsleep);
  const EquivalenceKey& key = equivalents.key;
  // A gang with a hold waits for that.
  Sleeper& sleeper = sleepers_[&equivalents] = {.position = equivalents.position(),
                                                .backfills = !equivalents.runtimes.empty() && !equivalents.head().hold,
                                                .ticket = next_ticket_++};
  for (const QueueingHint::ForShape& item : hint.shapes) {
    Watch& watch = watches_[{item.shape.get(), sleeper.backfills}];
    watch.shape = item.shape;
    watch.top_priority = std::max(watch.top_priority, key.priority);
    watch.reclaims |= HasGuarantee(key.queue) || equivalents.head().phase == GangPhase::kRepairing;
    watch.by_room[{item.room, key.queue}].emplace(sleeper.position, &equivalents);
    watch.by_credit.emplace(sleeper.credits.emplace_back(watch.credit + std::max<int64_t>(item.deficit, 1)),
                            &equivalents);
  }
  for (size_t event = 0; event < kEvents; ++event) {
    if (hint.events[event]) by_event_[event].emplace(sleeper.ticket, &equivalents);
  }
  for (const QueueNode* queue : hint.queues) by_queue_[queue].insert(&equivalents);
  if (hint.at != kNever) by_time_.emplace(hint.at, &equivalents);
  sleeper.hint = std::move(hint);
}

void Sleepers::Wake(EquivalenceClass& equivalents) {
  if (equivalents.state != EquivalenceClass::State::kAsleep) return;
  queue_.SetState(equivalents, EquivalenceClass::State::kActive);
  const auto found = sleepers_.find(&equivalents);
  const Sleeper& sleeper = found->second;
  const QueueingHint& hint = sleeper.hint;
  for (size_t i = 0; i < hint.shapes.size(); ++i) {
    const auto watch = watches_.find({hint.shapes[i].shape.get(), sleeper.backfills});
    const auto peers = watch->second.by_room.find({hint.shapes[i].room, equivalents.key.queue});
    peers->second.erase({sleeper.position, &equivalents});
    if (peers->second.empty()) watch->second.by_room.erase(peers);
    watch->second.by_credit.erase({sleeper.credits[i], &equivalents});
    if (watch->second.by_room.empty()) watches_.erase(watch);
  }
  for (auto& by_ticket : by_event_) by_ticket.erase(sleeper.ticket);
  for (const QueueNode* queue : hint.queues) {
    by_queue_[queue].erase(&equivalents);
    if (by_queue_[queue].empty()) by_queue_.erase(queue);
  }
  by_time_.erase({hint.at, &equivalents});
  sleepers_.erase(found);
}

void Sleepers::WakeEach(const Classes& classes) {
  for (EquivalenceClass* equivalents : std::vector(classes.begin(), classes.end())) Wake(*equivalents);
}

void Sleepers::Happened(Event event) {
  // Each starving gang that wakes looks for a better place. If all did so whenever a pod ended, that would cost the
  // square of the cluster's size.
  constexpr size_t kWokenByADeparture = 3;
  auto& by_ticket = by_event_[Index(event)];
  for (size_t left = event == Event::kDeparture ? kWokenByADeparture : SIZE_MAX; left > 0 && !by_ticket.empty(); --left)
    Wake(*by_ticket.begin()->second);
}

void Sleepers::Eased(const QueueNode& queue) {
  if (const auto found = by_queue_.find(&queue); found != by_queue_.end()) WakeEach(found->second);
}

// True if some that the room would do for are left asleep for now.
bool Sleepers::CollectByRoom(const Watch& watch, bool gained, Classes& due) {
  Rankings& rankings = cluster_.placer.rankings();
  const bool known = rankings.Prepare(watch.shape);
  const int64_t room = known ? rankings.Room(watch.shape, nullptr, watch.by_room.rbegin()->first.first) : INT64_MAX;
  bool more = false;
  for (auto at = watch.by_room.begin(); at != watch.by_room.end() && at->first.first <= room; ++at) {
    const auto& [wanted, peers] = *at;
    if (known && wanted.first > 0) {
      due.insert(peers.begin()->second);
      more |= peers.size() > 1;
    } else if (gained || !known) {
      for (const auto& [position, equivalents] : peers) due.insert(equivalents);
    }
  }
  return more;
}

void Sleepers::Opened(const std::vector<Opening>& openings) {
  if (sleepers_.empty()) return;
  Happened(Event::kOpening);
  Classes due;
  // After so large a change it is cheaper to let everyone try, as turns are limited and this is not.
  const auto pairs = static_cast<int64_t>(openings.size() * watches_.size());
  const bool too_many = pairs > std::max<int64_t>(cluster_.settings.work_per_decide, 100'000);
  cluster_.work.Spend(too_many ? 0 : pairs);
  for (auto& [key, watch] : watches_) {
    bool gained = false;
    for (const Opening& opening : std::span(openings).first(too_many ? 0 : openings.size())) {
      const NodeState& node = cluster_.ledger.state(opening.node);
      const bool has_room = Room(node, node.free, *watch.shape) > 0;
      const int64_t credit = CouldUseCredit(watch, key.second) ? Credit(watch, key.second, opening, has_room)
                             : has_room                        ? 1 << 20
                                                               : 0;
      if ((!has_room && credit == 0) || !cluster_.ledger.Filter(opening.node, *watch.shape).suited()) continue;
      gained |= has_room;
      watch.credit += credit;
    }
    if (too_many) {
      for (const auto& [credit, equivalents] : watch.by_credit) due.insert(equivalents);
    }
    if (gained && CollectByRoom(watch, gained, due)) with_room_.insert(key);
    credit_due_ |= watch.by_credit.begin()->first <= watch.credit && CouldUseCredit(watch, key.second);
  }
  WakeEach(due);
}

void Sleepers::PassOnRoom() {
  if (with_room_.empty()) return;
  Classes due;
  std::erase_if(with_room_, [&](const WatchKey& key) {
    const auto watch = watches_.find(key);
    return watch == watches_.end() || !CollectByRoom(watch->second, /*gained=*/false, due);
  });
  WakeEach(due);
}

// Whether there is anything in the cluster that the watch's gangs might displace or backfill.
bool Sleepers::CouldUseCredit(const Watch& watch, bool backfills) const {
  const Holds& holds = cluster_.ledger.holds();
  const int32_t lowest = std::min(cluster_.cache.lowest_running_priority().value_or(INT32_MAX),
                                  holds.lowest_priority().value_or(INT32_MAX));
  return watch.reclaims || lowest < watch.top_priority || (backfills && !holds.StartingFrom(cluster_.now).empty());
}

int64_t Sleepers::Credit(const Watch& watch, bool backfills, const Opening& opening, bool has_room) const {
  const NodeState& node = cluster_.ledger.state(opening.node);
  const Shape& shape = *watch.shape;
  const auto could_go = [&](const Allocation* other) {
    if (other->hold)
      return watch.reclaims || other->hold->priority.value_or(INT32_MAX) < watch.top_priority ||
             !other->hold->priority || (backfills && other->interval.start > cluster_.now);
    const Member* member = MemberOf(*other);
    return member && member->evictable() &&
           (watch.reclaims || member->gang->running_priority.value_or(INT32_MAX) < watch.top_priority);
  };
  const int64_t most = Room(node, node.empty, shape);
  int64_t credit = opening.shape ? 0 : most;
  if (opening.shape) {
    // Only a resource that was short for the most that the node can take has made a difference.
    for (const Need& need : shape.requests) {
      const int64_t freed = opening.shape->Request(need.resource);
      if (freed == 0 || (node.free.amounts[need.resource] - freed) / need.amount >= most) continue;
      credit = std::max(credit, (freed + need.amount - 1) / need.amount);
    }
    const bool frees_devices = (shape.direct_gpus().count > 0 && opening.shape->direct_gpus().count > 0) ||
                               (shape.direct_or_named && opening.shape->Request(kGpuId) > 0) ||
                               (opening.shape->direct_or_named && shape.Request(kGpuId) > 0) ||
                               (shape.claims.any && opening.shape->claims.any);
    if (frees_devices) credit = most;
  }
  return credit > 0 && (has_room || std::ranges::any_of(node.allocations, could_go)) ? std::min(credit, most) : 0;
}

void Sleepers::Tick() {
  while (!by_time_.empty() && by_time_.begin()->first <= cluster_.now) Wake(*by_time_.begin()->second);
  if (!credit_due_ || cluster_.now < next_credit_check_) return;
  credit_due_ = false;
  next_credit_check_ = cluster_.now + kCreditInterval;
  Classes due;
  for (const auto& [key, watch] : watches_) {
    if (!CouldUseCredit(watch, key.second)) continue;
    for (auto at = watch.by_credit.begin(); at != watch.by_credit.end() && at->first <= watch.credit; ++at)
      due.insert(at->second);
  }
  WakeEach(due);
}

Time Sleepers::NextWake() const {
  return std::min(by_time_.empty() ? kNever : by_time_.begin()->first, credit_due_ ? next_credit_check_ : kNever);
}

}  // namespace muster
