#pragma once

#include <string_view>

#include "model/object_ref.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

inline constexpr std::string_view kNodeLoadKind = "metrics.k8s.io/NodeMetrics";
inline constexpr std::string_view kPodLoadKind = "metrics.k8s.io/PodMetrics";

// What a node or a pod really used, on average over the `window` that ended at `time`. Named as the node or pod.
// It replaces earlier readings only of the resources that it lists, so that each can have a source of its own.
struct LoadReading {
  ObjectRef ref;
  Time time;
  Duration window{0};
  Resources usage;  // `cpu`, `memory`, and `nvidia.com/gpu` in thousandths of a fully busy GPU.
};

}  // namespace muster
