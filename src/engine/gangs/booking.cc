#include "engine/gangs/booking.h"
#include "engine/nodes/domains.h"

#include <algorithm>

namespace muster {

ShapeRef BookedShape(Ledger& ledger, Demands demands, GpuRoute route) {
  const int64_t gpus = std::min<int64_t>(demands.requests.Get(kGpu), INT16_MAX);
  if (route == GpuRoute::kDevicePlugin || gpus == 0) return ledger.shapes().Intern(std::move(demands));
  demands.requests.Erase(kGpu);
  if (route == GpuRoute::kDirect) {
    demands.direct_gpus = {.count = static_cast<int>(gpus)};
    return ledger.shapes().Intern(std::move(demands));
  }
  const int64_t milli = gpus * kWholeGpu;
  return ledger.shapes().Intern(std::move(demands), {.least_milli = milli, .most_milli = milli, .any = true});
}

std::vector<NodeId> Booking::Nodes() const {
  std::vector<NodeId> nodes;
  for (const Place& place : places) {
    if (place.node) nodes.push_back(*place.node);
  }
  SortUnique(nodes);
  return nodes;
}

std::optional<Interval> WindowAfter(const Reservation& reservation, Time time) {
  const Interval first{reservation.start.value_or(Time{}), reservation.expiry};
  if (time < first.end) return first;
  if (!reservation.recurrence) return std::nullopt;
  const auto& [days, offsets, until] = *reservation.recurrence;
  for (int64_t nth = std::max<int64_t>((time - first.start) / std::chrono::days(days) - 1, 1);; ++nth) {
    const Time start = SameHourAfter(offsets, first.start, nth * days);
    if (start >= until) return std::nullopt;
    if (const Time end = start + (first.end - first.start); time < end) return Interval{start, end};
  }
}

bool Overlap(const Booking& a, const Booking& b) {
  Time from = std::max(a.window.start, b.window.start);
  if (!a.spec.recurrence && !b.spec.recurrence) return from < std::min(a.window.end, b.window.end);
  // Two that recur do so alike each week, unless their clocks change on different days.
  const bool alike =
      a.spec.recurrence && b.spec.recurrence && a.spec.recurrence->utc_offsets == b.spec.recurrence->utc_offsets;
  for (const Time horizon = from + std::chrono::days(alike ? 15 : 370); from < horizon;) {
    const std::optional<Interval> first = WindowAfter(a.spec, from);
    const std::optional<Interval> second = WindowAfter(b.spec, from);
    if (!first || !second) return false;
    from = std::max(first->start, second->start);
    if (from < std::min(first->end, second->end)) return true;
  }
  return false;
}

}  // namespace muster
