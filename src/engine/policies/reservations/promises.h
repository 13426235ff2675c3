#pragma once

#include <optional>

#include "engine/gangs/cluster.h"

namespace muster {

// Reservations at different times share their queue's quota: it is charged their peak, not their sum.

// Gives each reservation its part of that peak, and marks as due those whose part has changed. O(n log n).
void SharePromises(Cluster& cluster);

// Why the reservation's queue could not give it this much more when it starts.
std::optional<QuotaRefusal> QuotaRefusalAtStart(Cluster& cluster, const Booking& booking, const Quota& quota);

}  // namespace muster
