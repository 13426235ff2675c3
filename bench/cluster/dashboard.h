#pragma once

#include <string>
#include <vector>

#include "bench/cluster/backlog.h"
#include "bench/cluster/measure.h"

namespace muster {

// On a full cluster where `size.pods` jobs wait: how soon each view of the dashboard is usable in a browser, and what
// it costs the scheduler to have them all open for `window`. Run it from the repository's root.
void TimeDashboard(BacklogSize size, const std::vector<std::string>& programs, Seconds window);

}  // namespace muster
