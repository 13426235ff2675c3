#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "model/wishes.h"
#include "objects/fields.h"

namespace muster {

inline constexpr std::array<std::string_view, 2> kRoleTopologyKeys = {"muster.dev/role-topology-required",
                                                                      "muster.dev/role-topology-preferred"};

// Adds what labels and annotations ask for, in Muster's spelling or else Volcano's, KAI's or Koordinator's.
// Throws FieldError, and leaves in `wishes` what came before the fault: first of all the queue.
void ReadWishes(const Metadata& metadata, Wishes& wishes);

// Sets the queue from a field of an object's spec, unless `muster.dev/queue` names one.
void PreferQueueField(const Metadata& metadata, std::string_view queue, Wishes& wishes);
// Lowers `max_runtime` to an `activeDeadlineSeconds`.
void LimitRuntime(const Json& active_deadline_seconds, Wishes& wishes);

// Volcano's `networkTopology`.
TopologyWish ReadNetworkTopology(const Json& topology);
// KAI's `preemptible` or `non-preemptible`.
std::optional<bool> ReadPreemptibility(const Json& value);

}  // namespace muster
