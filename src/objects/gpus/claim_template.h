#pragma once

#include <string>
#include <string_view>

#include "model/gpu.h"

namespace muster {

struct GpuClaimTemplate {
  std::string name;  // Follows from the content, so pods that ask alike share one.
  std::string json;
};

// The ResourceClaimTemplate that asks NVIDIA's DRA driver for these GPUs.
// Requires: `shares_per_gpu` is above 0 if `gpus` states a fraction below 1.
GpuClaimTemplate MakeGpuClaimTemplate(std::string_view ns, const GpuRequest& gpus, const GpuSelector& selector,
                                      int shares_per_gpu);

}  // namespace muster
