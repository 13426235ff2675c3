#pragma once

// The annotations through which `muster jobs` acts on a workload, a PodGroup or a pod.

#include <string_view>

#include "formats/json.h"
#include "model/wishes.h"

namespace muster {

// Any value but `false` holds the job. Only an administrator may set or lift kAdministratorsHold.
inline constexpr std::string_view kHoldKey = "muster.dev/hold";
inline constexpr std::string_view kAdministratorsHold = "administrator";
// `TIME UID`. It counts only on the object with that UID, so that no template or copy can carry it.
inline constexpr std::string_view kBumpedKey = "muster.dev/bumped";
// A time: the pods that had been bound by then are stopped.
inline constexpr std::string_view kRequeueKey = "muster.dev/requeue";

// A value that cannot be read asks for nothing: a slip here must not make a running job malformed.
void ReadJobOrders(const Json& metadata, Wishes& wishes);

}  // namespace muster
