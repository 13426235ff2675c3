#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/booking.h"

namespace muster {

// Every reservation, and indexes into them, so that those which a change does not concern cost nothing.
class Calendar {
 public:
  using Bookings = std::map<uint64_t, Booking*>;  // By serial.

  // By `namespace/name`.
  std::map<std::string, Booking>& all() { return bookings_; }
  bool empty() const { return bookings_.empty(); }
  Booking& Named(const std::string& path);
  // Requires: it has no hold.
  void Erase(Booking& booking);

  // After any change to its nodes, its timer, or whether it is active, lent or booked.
  void Relist(Booking& booking, Time timer);

  std::span<Booking* const> On(NodeId node) const;
  const std::map<NodeId, std::vector<Booking*>>& by_node() const { return by_node_; }
  const Bookings& active() const { return active_; }
  const Bookings& unbooked() const { return unbooked_; }
  bool any_lent() const { return !lent_.empty(); }
  bool any_watchful() const { return !watchful_.empty(); }

  void MarkDue(Booking& booking) { due_.emplace(booking.serial, &booking); }
  void MarkStale(Booking& booking);
  void MarkAllStale();
  // With those whose timers have run out.
  [[nodiscard]] Bookings TakeDue(Time now);
  Time NextWake() const { return !due_.empty() ? Time{} : timers_.empty() ? kNever : timers_.begin()->first.first; }

  // What was seen when they were last kept.
  uint64_t seen_version = 0;
  uint64_t seen_layout = 0;
  bool promises_stale = false;

 private:
  std::map<std::string, Booking> bookings_;
  std::map<NodeId, std::vector<Booking*>> by_node_;
  Bookings active_;
  Bookings unbooked_;
  Bookings lent_;
  Bookings watchful_;
  Bookings due_;
  std::map<std::pair<Time, uint64_t>, Booking*> timers_;
  uint64_t next_serial_ = 0;
};

}  // namespace muster
