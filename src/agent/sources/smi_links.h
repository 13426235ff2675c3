#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/gpu.h"

namespace muster {

using LinksByGpu = std::map<std::string, std::vector<GpuLink>>;

// The matrix of `nvidia-smi topo -m`, whose GPU0 is `uuids[0]`: indexes, not minor numbers.
// Nothing unless it is whole and has just that many GPUs.
std::optional<LinksByGpu> ParseSmiTopology(std::string_view output, const std::vector<std::string>& uuids);

// Active links by UUID, from `nvidia-smi nvlink -s`.
std::map<std::string, int> ParseSmiNvlinks(std::string_view output);

}  // namespace muster
