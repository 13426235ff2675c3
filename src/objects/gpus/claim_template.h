#pragma once

#include <string>
#include <string_view>

#include "model/gpu.h"

namespace muster {

struct GpuClaimTemplate {
  std::string name;  // Follows from the content, so pods that ask alike share one.
  std::string json;
};

// The ResourceClaimTemplate that asks NVIDIA's DRA driver for these GPUs, laid out as in v1.
// `shares_per_gpu` is 0 where the driver publishes no capacity `shares`.
GpuClaimTemplate MakeGpuClaimTemplate(std::string_view ns, const GpuRequest& gpus, const GpuSelector& selector,
                                      int shares_per_gpu);

}  // namespace muster
