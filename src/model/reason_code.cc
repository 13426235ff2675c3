#include "model/reason_code.h"

#include <array>

namespace muster {

std::string_view NameOf(ReasonCode code) {
  constexpr auto kNames = std::to_array<std::string_view>({"",
                                                           "GroupNotFound",
                                                           "GroupInvalid",
                                                           "QueueNotFound",
                                                           "QueueInvalid",
                                                           "QueueForbidden",
                                                           "QueueClosed",
                                                           "NotEnoughMembers",
                                                           "MembershipSettling",
                                                           "SchedulingGated",
                                                           "PodInvalid",
                                                           "BindRefused",
                                                           "QuotaExceeded",
                                                           "NoSuitableNode",
                                                           "InsufficientCapacity",
                                                           "ClaimNotReady",
                                                           "ConstraintsUnmet",
                                                           "TopologyUnmet",
                                                           "WaitingForVictims",
                                                           "SearchIncomplete",
                                                           "JobRequeued",
                                                           "TimeLimitExceeded",
                                                           "Held",
                                                           "WaitingForNodes",
                                                           "ScaleUpFailed"});
  static_assert(kNames.size() == static_cast<size_t>(ReasonCode::kScaleUpFailed) + 1);
  return kNames[static_cast<size_t>(code)];
}

}  // namespace muster
