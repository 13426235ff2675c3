#pragma once

#include <string_view>

#include "agent/sources/source.h"

namespace muster {

// The output of `nvidia-smi -q -x` or of `nvidia-smi -q`, from driver 418 on. GPUs are in index order.
// Throws SourceError if it tells of no GPU, sound or lost.
Reading ParseSmiReport(std::string_view output);

}  // namespace muster
