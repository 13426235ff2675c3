#pragma once

#include <array>
#include <span>

#include "engine/placement/packing/gpu_demand.h"
#include "model/gpu.h"

namespace muster {

// By the thousandths that are free on a partly used GPU: how many of them will never be worth anything.
using GapWaste = std::array<float, kWholeGpu + 1>;

// Packing shares onto GPUs is bin packing. The dual of its linear programme prices each size by how much of a GPU it
// takes up in the best packing of the whole mix: a share of 0.81 that nothing joins costs a whole GPU, and a small
// share that fills such gaps costs nothing. A gap is worth the dearest set of shares that fits it.
//
// Takes a few milliseconds.
GapWaste EstimateGapWaste(std::span<const GpuDemand> demands);

}  // namespace muster
