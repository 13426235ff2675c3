#pragma once

#include <optional>

#include "health/record.h"
#include "health/sample.h"

namespace muster {

// Hardware errors that one sample proves: XIDs, uncorrectable memory errors, a failed remap, a lost GPU.
std::optional<Finding> FindBreakage(const GpuSample& sample, const GpuBaseline& baseline);

// A PCIe link or NVLinks below what this GPU had before.
std::optional<Finding> FindNarrowedLink(const GpuSample& sample, const GpuBaseline& baseline);

void RaiseBaseline(GpuBaseline& baseline, const GpuSample& sample);

}  // namespace muster
