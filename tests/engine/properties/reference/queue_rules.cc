#include "tests/engine/properties/reference/queue_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

bool IsUnder(const ClusterState& state, const Pod& pod, const Queue& queue) {
  const auto* up = state.Find<Queue>(WishesOf(pod).queue);
  while (up && up != &queue) up = state.Find<Queue>(up->parent);
  return up != nullptr;
}

// A claim is counted by its devices, since a scheduler can know of a bound pod before it knows of those.
int64_t MilliAt(const ClusterState& state, const Place& place, std::string_view resource = kGpu) {
  // Nobody can tell when such a pod will have gone, so it takes no quota.
  if (place.pod->terminating && !state.Find<Node>(place.node)) return 0;
  const GpuAsk ask = GpuAskOf(state, *place.pod);
  if (ask.resource != resource) return 0;
  return ask.route == GpuRoute::kDra ? std::ssize(place.gpus) * kWholeGpu : ask.total_milli();
}

// `counts` picks the places that the limit is on.
template <typename Test>
std::string WhyOver(const ClusterState& state, const Queue& queue, std::optional<int64_t> limit, std::string_view what,
                    std::span<const Place> places, std::string_view resource, Test counts) {
  if (!limit) return {};
  int64_t milli = 0;
  for (const Place& place : places)
    milli += IsUnder(state, *place.pod, queue) && counts(place) ? MilliAt(state, place, resource) : 0;
  if (milli <= *limit * kWholeGpu) return {};
  return fmt::format("queue {} then has {} GPUs {}, and its limit is {}", queue.ref.name,
                     static_cast<double>(milli) / kWholeGpu, what, *limit);
}

// What is guaranteed to the queue or cannot be taken back from it, whichever is more. The root has no name.
int64_t MilliSpokenFor(const ClusterState& state, const std::string& name, std::span<const Place> places) {
  int64_t milli = 0;
  for (const Place& place : places)
    milli += WishesOf(*place.pod).queue == name && !IsPreemptible(state, *place.pod) ? MilliAt(state, place) : 0;
  for (const Queue* child : state.All<Queue>()) {
    if (child->parent == name)
      milli += std::max(child->guarantee.Get(kGpu) * kWholeGpu, MilliSpokenFor(state, child->ref.name, places));
  }
  return milli;
}

}  // namespace

std::string WhyOverLimit(const ClusterState& state, const Pod& pod, std::span<const Place> places) {
  const GpuAsk ask = GpuAskOf(state, pod);
  if (ask.count == 0) return {};
  const auto of_its_user = [&](const Place& place) { return WishesOf(*place.pod).user == WishesOf(pod).user; };
  for (const Queue* queue : state.All<Queue>()) {
    if (!IsUnder(state, pod, *queue)) continue;
    std::string why = WhyOver(state, *queue, queue->limit.Find(ask.resource), "in all", places, ask.resource,
                              [](const Place&) { return true; });
    if (why.empty())
      why = WhyOver(state, *queue, queue->per_user_limit.Find(ask.resource), "for its user", places, ask.resource,
                    of_its_user);
    if (!why.empty()) return why;
  }
  return {};
}

// A generated class selects by the node's labels alone.
std::string WhyOverClassLimit(const ClusterState& state, const Place& place, std::span<const Place> places) {
  for (const ResourceClass* gpu_class : state.All<ResourceClass>()) {
    const auto of_the_class = [&](const Place& each) {
      const auto* node = state.Find<Node>(each.node);
      return node && gpu_class->node_labels.Matches(node->labels);
    };
    if (MilliAt(state, place, gpu_class->accelerator) == 0 || !of_the_class(place)) continue;
    for (const Queue* queue : state.All<Queue>()) {
      if (!IsUnder(state, *place.pod, *queue)) continue;
      std::string why = WhyOver(state, *queue, queue->class_limits.Find(gpu_class->ref.name), "of the class", places,
                                gpu_class->accelerator, of_the_class);
      if (!why.empty()) return why;
    }
  }
  return {};
}

std::string WhyOnOthersGuarantees(const ClusterState& state, const Pod& pod, std::span<const Place> places) {
  const auto guarantees = [](const Queue* queue) { return !queue->guarantee.empty(); };
  if (IsPreemptible(state, pod) || std::ranges::none_of(state.All<Queue>(), guarantees)) return {};
  int64_t gpus = 0;
  for (const Node* node : state.All<Node>())
    gpus += CountGpusOn(state, node->ref.name) - node->allocatable.Get(kAmdGpu);
  std::vector<Place> others(places.begin(), places.end());
  std::erase_if(others, [&](const Place& other) { return other.pod == &pod; });
  const int64_t spoken_for = MilliSpokenFor(state, "", places);
  if (spoken_for <= std::max(gpus * kWholeGpu, MilliSpokenFor(state, "", others))) return {};
  return fmt::format("{} of {} GPUs are then guaranteed or cannot be taken back",
                     static_cast<double>(spoken_for) / kWholeGpu, gpus);
}

}  // namespace muster::properties
