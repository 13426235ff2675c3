#pragma once

#include <optional>

#include "model/allocation.h"
#include "model/claims.h"

namespace muster {

// What a request for `wanted` takes of each capacity of a shareable device, after rounding; nothing, of one that is
// taken whole. Unset if the device could not serve the request even when idle.
std::optional<NamedAmounts> Consumption(const Device& device, const NamedAmounts& wanted);

}  // namespace muster
