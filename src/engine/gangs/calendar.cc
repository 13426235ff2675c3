#include "engine/gangs/calendar.h"

namespace muster {

Booking& Calendar::Named(const std::string& path) {
  const auto [at, is_new] = bookings_.try_emplace(path);
  if (is_new) at->second.serial = next_serial_++;
  return at->second;
}

void Calendar::Erase(Booking& booking) {
  booking.places.clear();
  Relist(booking, kNever);
  for (Bookings* index : {&active_, &unbooked_, &lent_, &watchful_, &due_}) index->erase(booking.serial);
  promises_stale = true;
  bookings_.erase(booking.spec.ref.Path());
}

void Calendar::Relist(Booking& booking, Time timer) {
  const auto list = [&booking](Bookings& index, bool belongs) {
    belongs ? void(index.emplace(booking.serial, &booking)) : void(index.erase(booking.serial));
  };
  list(active_, booking.active);
  list(unbooked_, !booking.booked && !booking.places.empty() && !booking.spec.nodes);
  list(lent_, booking.lent);
  list(watchful_, booking.watchful);

  timers_.erase({std::exchange(booking.timer, timer), booking.serial});
  if (timer != kNever) timers_[{timer, booking.serial}] = &booking;

  std::vector<NodeId> nodes = booking.Nodes();
  if (nodes == booking.listed) return;
  for (const NodeId node : booking.listed) {
    std::erase(by_node_[node], &booking);
    // It may have been what kept them from being sure.
    for (Booking* other : by_node_[node]) MarkDue(*other);
    if (by_node_[node].empty()) by_node_.erase(node);
  }
  for (const NodeId node : nodes) {
    for (Booking* other : booking.spec.nodes ? On(node) : std::span<Booking* const>()) MarkDue(*other);
    by_node_[node].push_back(&booking);
  }
  booking.listed = std::move(nodes);
}

std::span<Booking* const> Calendar::On(NodeId node) const {
  const auto found = by_node_.find(node);
  return found == by_node_.end() ? std::span<Booking* const>() : found->second;
}

void Calendar::MarkStale(Booking& booking) {
  booking.stale = true;
  MarkDue(booking);
}

void Calendar::MarkAllStale() {
  for (auto& [path, booking] : bookings_) MarkStale(booking);
}

Calendar::Bookings Calendar::TakeDue(Time now) {
  for (auto timer = timers_.begin(); timer != timers_.end() && timer->first.first <= now; ++timer)
    MarkDue(*timer->second);
  return std::exchange(due_, {});
}

}  // namespace muster
