#pragma once

#include <array>
#include <string_view>

#include "tests/engine/properties/world/controllers.h"

namespace muster::properties {

// What makes a gang hard to place.
enum class Twist : uint8_t {
  kPlain,
  kUnequal,
  kClaims,
  kHostPorts,
  kAntiAffinity,
  kTopology,
  kSubgroups,
  kTree,
  kGangVictims,
  kSeveral,
};
inline constexpr auto kTwistNames =
    std::to_array<std::string_view>({"plain GPUs", "unequal members", "claims", "host ports", "anti-affinity",
                                     "required topology", "subgroups", "trees", "gangs as victims", "several at once"});

// Fills a small cluster with running pods, and returns a gang that asks for about as much as it could get.
// With `outranks`, its priority is above that of most of those pods.
Job SetUpPuzzle(ApiServer& api, Dice& dice, Twist twist, bool outranks);

}  // namespace muster::properties
