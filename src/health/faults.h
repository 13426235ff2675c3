#pragma once

#include <optional>
#include <string>

#include "health/record.h"
#include "health/sample.h"

namespace muster {

// Hardware errors that one sample proves: XIDs, uncorrectable memory errors, a failed remap, a lost GPU.
std::optional<Finding> FindBreakage(const GpuSample& sample, const GpuBaseline& baseline);

// An XID that is fatal only with some subcodes, from a source that has neither those nor the driver's word on a reset.
std::optional<Finding> FindDoubtfulXid(const GpuSample& sample, const GpuBaseline& baseline);

// A PCIe link or NVLinks below what this GPU had before.
std::optional<Finding> FindNarrowedLink(const GpuSample& sample, const GpuBaseline& baseline);
// Not the opposite: a link that is unread, or narrow while the GPU dozes, shows neither.
bool ShowsWholeLinks(const GpuSample& sample, const GpuBaseline& baseline);

// The sensor that accused a GPU has to be there to clear it.
bool LacksSensorFor(const std::string& cause, const GpuSample& sample);

void RaiseBaseline(GpuBaseline& baseline, const GpuSample& sample);

}  // namespace muster
