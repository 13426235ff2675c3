#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/explain/inspector.h"
#include "engine/gangs/cluster.h"

namespace muster {

// As Inspector::ExpectedEnds. For a member that waits, as if it started now.
std::optional<Inspector::Ends> EndsOf(const Cluster& cluster, const Gang& gang, const Member* member);

// When each gang of `line` would start if work ended as expected and nothing new arrived: whenever something ends, the
// gangs that then fit start, in their order. It plays no preemption and makes no hold, which keeps it cheap enough for
// a whole line. kNever for those that do not start within `work` steps. Leaves the ledger as it was.
std::vector<Time> ForecastStarts(Cluster& cluster, std::span<Gang* const> line, Time Inspector::Ends::* which,
                                 int64_t work);

}  // namespace muster
