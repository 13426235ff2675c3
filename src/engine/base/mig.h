#pragma once

#include <string_view>

#include "model/gpu.h"

namespace muster {

inline bool IsMigResource(std::string_view name) { return name.starts_with("nvidia.com/mig-"); }

// The thousandths of a GPU that a MIG slice is, from a name such as `nvidia.com/mig-3g.40gb` or `gpu-0-mig-3g40gb-9-0`.
// It is rounded down, so that the slices of one GPU never add up to more. 0 for any other name.
inline int64_t MigSliceMilli(std::string_view name) {
  const size_t at = name.find("mig-");
  if (at == std::string_view::npos || at == 0 || (name[at - 1] != '/' && name[at - 1] != '-')) return 0;
  const std::string_view profile = name.substr(at + 4);
  if (profile.size() < 2 || profile[0] < '1' || profile[0] > '7' || profile[1] != 'g') return 0;
  const std::string_view memory = profile.substr(profile.size() > 2 && profile[2] == '.' ? 3 : 2);
  const int64_t parts = profile[0] - '0';
  // Most GPUs divide into seven. The A30 divides into four, and is known by the memory of a part: 6 GB.
  const auto has_each = [&](int64_t gigabytes) { return memory.starts_with(std::to_string(parts * gigabytes) + "gb"); };
  return parts * kWholeGpu / (parts <= 4 && has_each(6) ? 4 : 7);
}

}  // namespace muster
