#pragma once

#include <optional>

#include "model/allocation.h"
#include "model/claims.h"

namespace muster {

// Whether the request would leave the rest of the device to others. One for a whole GPU does not: a driver may let
// claims consume nothing, so consuming everything would not keep them off.
bool TakesAShare(const Device& device, const DeviceRequest& request);

// What a share takes of each capacity, after rounding; nothing, of a device that is taken whole. Unset if the device
// could not serve the request even when idle.
std::optional<NamedAmounts> Consumption(const Device& device, const DeviceRequest& request);

}  // namespace muster
