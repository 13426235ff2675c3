#pragma once

#include <cstdint>
#include <string_view>

namespace muster {

// Why a pod waits, for programs. Messages may be reworded; the names of these codes stay.
enum class ReasonCode : uint8_t {
  kNone,
  kGroupNotFound,
  kGroupInvalid,
  kQueueNotFound,
  kQueueInvalid,
  kQueueForbidden,
  kQueueClosed,
  kNotEnoughMembers,
  kMembershipSettling,
  kSchedulingGated,
  kPodInvalid,
  kBindRefused,
  kQuotaExceeded,
  kNoSuitableNode,
  kInsufficientCapacity,
  kClaimNotReady,
  kConstraintsUnmet,
  kTopologyUnmet,
  kWaitingForVictims,
  kSearchIncomplete,
  kJobRequeued,
  kTimeLimitExceeded,
  kHeld,
  kWaitingForNodes,
  kScaleUpFailed,
};

// `QuotaExceeded`; empty for kNone.
std::string_view NameOf(ReasonCode code);

}  // namespace muster
