#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tests/engine/properties/checks/check.h"

namespace muster::properties {

// All for which the generated settings give cause.
inline constexpr auto kEvictionReasons = std::to_array<std::string_view>(
    {"Preempted", "Reclaimed", "Defragmented", "BackfillOverrun", "GpuQuarantined", "GpuCordoned", "GpuSuspect",
     "GangEviction", "GangTimeout", "JobRequeued", "BrokenGang", "Reserved", "TimeLimitExceeded"});

inline bool IsForBadGpu(std::string_view reason) { return reason == "GpuQuarantined" || reason == "GpuCordoned"; }

// Why the pod may not be stopped now for this reason, or nothing. `message` names whoever it is for.
std::string WhyNoGrounds(const Turn& turn, const Pod& victim, std::string_view reason, const std::string& message);

}  // namespace muster::properties
