#include "tests/engine/properties/reference/queue_rules.h"

#include <fmt/format.h>

#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

bool IsUnder(const ClusterState& state, const Pod& pod, const Queue& queue) {
  const auto* up = state.Find<Queue>(WishesOf(pod).queue);
  while (up && up != &queue) up = state.Find<Queue>(up->parent);
  return up != nullptr;
}

// A claim is counted by its devices, since a scheduler can know of a bound pod before it knows of those.
int64_t MilliAt(const ClusterState& state, const Place& place) {
  const GpuAsk ask = GpuAskOf(state, *place.pod);
  return ask.route == GpuRoute::kDra ? std::ssize(place.gpus) * kWholeGpu : ask.total_milli();
}

}  // namespace

std::string WhyOverLimit(const ClusterState& state, const Pod& pod, std::span<const Place> places) {
  if (GpuAskOf(state, pod).count == 0) return {};
  for (const Queue* queue : state.All<Queue>()) {
    const std::optional<int64_t> limit = queue->limit.Find(kGpu);
    if (!limit || !IsUnder(state, pod, *queue)) continue;
    int64_t milli = 0;
    for (const Place& place : places) milli += IsUnder(state, *place.pod, *queue) ? MilliAt(state, place) : 0;
    if (milli > *limit * kWholeGpu) {
      return fmt::format("queue {} then has {} GPUs, and its limit is {}", queue->ref.name,
                         static_cast<double>(milli) / kWholeGpu, *limit);
    }
  }
  return {};
}

}  // namespace muster::properties
