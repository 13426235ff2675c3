#pragma once

#include <cstdint>

#include "model/gpu.h"

namespace muster {

// What matters to packing about a shape that asks for GPUs, on any route.
struct GpuDemand {
  double weight = 0;  // Its part of all pods, those without GPUs too.
  int64_t cpu = 0;
  int64_t memory = 0;
  int count = 1;
  int milli = kWholeGpu;  // Of each device.

  bool shares() const { return milli < kWholeGpu; }
  double total_milli() const { return static_cast<double>(count) * milli; }
};

}  // namespace muster
