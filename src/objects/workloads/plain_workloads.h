#pragma once

#include <string_view>

namespace muster {

// The one role of a Job or StatefulSet.
inline constexpr std::string_view kReplicaRole = "replica";

}  // namespace muster
