#pragma once

#include <algorithm>
#include <chrono>

#include "engine/gangs/job.h"
#include "engine/gangs/member.h"
#include "model/settings.h"
#include "model/time.h"

namespace muster {

// For the writes, and for a controller to act.
inline constexpr Duration kClearingMargin = std::chrono::seconds(15);
// The longest before its start that anything is stopped for a reservation. Longer notice and grace are cut.
inline constexpr Duration kLongestLead = std::chrono::hours(2);

// How long before a reservation starts the pod is stopped, if it is in the way.
inline Duration LeadOf(const Member& member, const Settings& settings) {
  return std::min(NoticeOf(member, settings) + GraceOf(member) + kClearingMargin, kLongestLead);
}

}  // namespace muster
