#pragma once

#include <optional>

#include "engine/cluster.h"

namespace muster {

// Gives a line its turn: admits or places its first gang, or failing that backfills, preempts or holds for it.
// Returns what to wait for if nothing came of it; otherwise some gang has been touched.
std::optional<Alarm> TakeTurn(Cluster& cluster, Line& line);

// After a start: gives gangs that were already preempting or starving their holds back, before others are served.
void ResumeHold(Cluster& cluster, Gang& gang);

}  // namespace muster
