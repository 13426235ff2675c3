#pragma once

#include <algorithm>
#include <string_view>

#include "simulator/traces/trace.h"

namespace muster {

// The classes that waits are given for, by a job's GPUs.
inline constexpr std::string_view kJobSizes[] = {"0", "under 1", "1", "2-7", "8-15", "16+"};

// An index into kJobSizes.
inline size_t SizeClassOf(const TraceJob& job) {
  constexpr int64_t kLeastMilli[] = {1, 1000, 1001, 8000, 16'000};
  return std::ranges::upper_bound(kLeastMilli, job.gpu_milli()) - std::begin(kLeastMilli);
}

}  // namespace muster
