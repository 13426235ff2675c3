#pragma once

// How long a pod may run and take to stop, and when a reservation is in force, as the docs define it.

#include <optional>

#include "tests/engine/properties/reference/cluster_state.h"

namespace muster::properties {

// The lowest `maxRuntime` of its queue and those above it.
std::optional<Duration> TimeLimitOf(const ClusterState& state, const Pod& pod);
// What it declares or its queue assumes, within that limit.
std::optional<Duration> RuntimeOf(const ClusterState& state, const Pod& pod);
// These two are within its queue's `maxGracePeriod`.
Duration GraceOf(const ClusterState& state, const Pod& pod);
Duration NoticeOf(const ClusterState& state, const Pod& pod);

struct Window {
  Time start;
  Time end;

  bool Contains(Time time) const { return start <= time && time < end; }
  bool Overlaps(const Window& other) const { return start < other.end && other.start < end; }
};

// The present or next time that it is for; nothing once it has expired.
std::optional<Window> WindowOf(const Reservation& reservation, Time now);
bool Owns(const Reservation& reservation, const Pod& pod);
// What one of its places takes of the node.
int GpusOfPlace(const ClusterState& state, const Reservation& reservation, const std::string& node);

}  // namespace muster::properties
