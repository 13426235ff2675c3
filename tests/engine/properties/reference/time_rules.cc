#include "tests/engine/properties/reference/time_rules.h"

#include <algorithm>

#include "tests/engine/properties/reference/placement_rules.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

using QueueSetting = std::optional<Duration> Queue::*;

std::optional<Duration> Lowest(const ClusterState& state, const Pod& pod, QueueSetting setting,
                               std::optional<Duration> lowest = {}) {
  for (const auto* up = state.Find<Queue>(WishesOf(pod).queue); up; up = state.Find<Queue>(up->parent)) {
    if (up->*setting && (!lowest || up->*setting < lowest)) lowest = up->*setting;
  }
  return lowest;
}

}  // namespace

std::optional<Duration> TimeLimitOf(const ClusterState& state, const Pod& pod) {
  return Lowest(state, pod, &Queue::max_runtime);
}

std::optional<Duration> RuntimeOf(const ClusterState& state, const Pod& pod) {
  std::optional<Duration> runtime = WishesOf(pod).max_runtime;
  for (const auto* up = state.Find<Queue>(WishesOf(pod).queue); up && !runtime; up = state.Find<Queue>(up->parent))
    runtime = up->default_runtime;
  return Lowest(state, pod, &Queue::max_runtime, runtime);
}

Duration GraceOf(const ClusterState& state, const Pod& pod) {
  return *Lowest(state, pod, &Queue::max_grace_period, pod.grace_period);
}

Duration NoticeOf(const ClusterState& state, const Pod& pod) {
  return *Lowest(state, pod, &Queue::max_grace_period, WishesOf(pod).notice.value_or(Duration{0}));
}

// Generated reservations keep UTC.
std::optional<Window> WindowOf(const Reservation& reservation, Time now) {
  Window window{*reservation.start, reservation.expiry};
  while (window.end <= now) {
    if (!reservation.recurrence) return std::nullopt;
    window.start += std::chrono::days(reservation.recurrence->days);
    window.end += std::chrono::days(reservation.recurrence->days);
    if (window.start >= reservation.recurrence->until) return std::nullopt;
  }
  return window;
}

bool Owns(const Reservation& reservation, const Pod& pod) {
  return reservation.has_owners && IsOurs(pod) && reservation.owners.Matches(pod.labels);
}

int GpusOfPlace(const ClusterState& state, const Reservation& reservation, const std::string& node) {
  if (reservation.nodes) return CountGpusOn(state, node);
  return static_cast<int>(reservation.shapes[0].demands->requests.Get(kGpu));
}

}  // namespace muster::properties
