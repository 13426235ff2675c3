#pragma once

#include <string_view>

#include "agent/sources/source.h"

namespace muster {

// The output of `nvidia-smi -q -x` or of `nvidia-smi -q`, from driver 418 on. GPUs are in index order.
// Throws SourceError if it tells of no GPU, sound or lost.
Reading ParseSmiReport(std::string_view output);

// The UUIDs of MIG partitions, which `nvidia-smi -L` lists under their GPU.
void AddSmiPartitions(std::string_view output, Reading& reading);

}  // namespace muster
