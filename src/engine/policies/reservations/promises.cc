#include "engine/policies/reservations/promises.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/ledger/transaction.h"
#include "engine/policies/reservations/prospects.h"

namespace muster {

namespace {

// What each adds to the peak of those that start before it in its queue. Work that ends before some of them start can
// therefore borrow exactly what those add.
std::map<const Booking*, Quota> PartsOfPeak(std::vector<const Booking*> bookings) {
  std::ranges::sort(bookings, {}, [](const Booking* each) {
    return std::tuple(each->queue->name, !each->active, each->window.start, each->serial);
  });
  std::map<const Booking*, Quota> parts;
  std::multimap<Time, const Booking*> running;  // By their end.
  Amounts level;
  Amounts peak;
  const QueueNode* queue = nullptr;
  for (const Booking* booking : bookings) {
    if (std::exchange(queue, booking->queue) != booking->queue) {
      running.clear();
      level = peak = {};
    }
    for (; !running.empty() && running.begin()->first <= booking->window.start; running.erase(running.begin())) {
      for (const Need& need : running.begin()->second->quota) level.Add(need.resource, -need.amount);
    }
    running.emplace(booking->window.end, booking);
    Quota& part = parts[booking];
    for (const Need& need : booking->quota) {
      level.Add(need.resource, need.amount);
      const int64_t rise = level[need.resource] - peak[need.resource];
      if (rise <= 0) continue;
      part.Add(need.resource, rise);
      peak.Add(need.resource, rise);
    }
  }
  return parts;
}

Usage AsUsage(Account account, const Quota& quota) {
  Usage usage;
  usage.Add(account, quota);
  return usage;
}

void LiftWhatWillHaveGone(Cluster& cluster, const Booking& booking, Transaction& txn) {
  for (const Gang& gang : cluster.cache.gangs()) {
    const auto goes = [&](const Member* member) { return !member->placed || CanBeCleared(cluster, booking, *member); };
    if (gang.queue && std::ranges::all_of(gang.members, goes)) txn.Post(*gang.queue, gang.usage, -1);
  }
}

}  // namespace

void SharePromises(Cluster& cluster) {
  std::vector<const Booking*> all;
  std::vector<const Booking*> held;
  for (const auto& [path, booking] : cluster.calendar.all()) {
    if (!booking.queue || booking.quota.empty()) continue;
    all.push_back(&booking);
    if (!booking.lent) held.push_back(&booking);
  }
  std::map<const Booking*, Quota> pinned = PartsOfPeak(std::move(all));
  std::map<const Booking*, Quota> taken = PartsOfPeak(std::move(held));
  for (auto& [path, booking] : cluster.calendar.all()) {
    Booking::Promise promise{AsUsage(Account::kPromised, taken[&booking]), AsUsage(Account::kPinned, pinned[&booking])};
    if (promise == booking.promise) continue;
    booking.promise = std::move(promise);
    if (!booking.active) cluster.calendar.MarkDue(booking);
  }
}

std::optional<QuotaRefusal> QuotaRefusalAtStart(Cluster& cluster, const Booking& booking, const Quota& quota) {
  if (!booking.queue->bounded()) return std::nullopt;
  Transaction txn(cluster.ledger);
  std::vector<const Booking*> rivals;
  for (auto& [path, other] : cluster.calendar.all()) {
    const bool overlaps = &other == &booking || Overlap(other, booking);
    if (overlaps && other.active) continue;
    if (other.hold) {
      txn.LiftPromise(*other.hold);
      txn.Post(*other.hold->queue, other.hold->drawn, -1);
    }
    if (overlaps && other.queue) rivals.push_back(&other);
  }
  // Which times of those that recur fall together is not worked out, so they all count.
  const bool recurs = booking.spec.recurrence || std::ranges::any_of(rivals, [](const Booking* each) {
                        return each->spec.recurrence.has_value();
                      });
  for (const auto& [rival, part] : PartsOfPeak(rivals)) {
    for (const Account account : {Account::kPromised, Account::kPinned})
      txn.Post(*rival->queue, AsUsage(account, recurs ? rival->quota : part), +1);
  }
  const auto refusal = [&] { return cluster.ledger.queues().Refusal(*booking.queue, {quota, /*pinned=*/true}); };
  if (!refusal()) return std::nullopt;
  LiftWhatWillHaveGone(cluster, booking, txn);
  return refusal();
}

}  // namespace muster
