#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/placement/packing/gpu_demand.h"

namespace muster {

// How much of a node's free GPUs would stay idle for lack of another resource, if pods of one shape of the mix were to
// fill it. The mean over the shapes, each weighted by its GPUs.
class Stranding {
 public:
  // Strands nothing.
  Stranding() = default;
  Stranding(std::span<const GpuDemand> demands, int64_t GpuDemand::* resource);

  // In thousandths of a GPU.
  float Of(float free_milli, int64_t free_resource) const {
    const float scaled = static_cast<float>(free_resource) * steps_per_ratio_;
    if (scaled >= free_milli * (kSteps - 1) || scaled < 0) return 0;
    const float position = scaled / free_milli;
    const int step = static_cast<int>(position);
    return free_milli * (idle_[step] + (idle_[step + 1] - idle_[step]) * (position - static_cast<float>(step)));
  }

 private:
  static constexpr int kStepsToMeanRatio = 64;
  static constexpr int kSteps = 4 * kStepsToMeanRatio;

  float steps_per_ratio_ = 0;
  std::array<float, kSteps + 1> idle_{};  // The part stranded, by the ratio of the resource to GPUs.
};

}  // namespace muster
