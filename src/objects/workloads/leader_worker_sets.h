#pragma once

#include <string_view>

namespace muster {

inline constexpr std::string_view kLwsNameLabel = "leaderworkerset.sigs.k8s.io/name";
inline constexpr std::string_view kLwsGroupIndexLabel = "leaderworkerset.sigs.k8s.io/group-index";
inline constexpr std::string_view kLwsExclusiveKey = "leaderworkerset.sigs.k8s.io/exclusive-topology";
inline constexpr std::string_view kLwsSubgroupExclusiveKey = "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology";

}  // namespace muster
