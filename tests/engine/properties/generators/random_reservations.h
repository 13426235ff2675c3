#pragma once

#include <vector>

#include "tests/engine/properties/generators/hardware.h"

namespace muster::properties {

// For team x or, as a maintenance window, for nobody. It may follow an existing one back to back, or overlap it.
Reservation RandomReservation(Dice& dice, const ApiServer& api, const std::vector<Machine>& machines);

}  // namespace muster::properties
