#pragma once

#include <string>
#include <vector>

#include "simulator/report/report.h"
#include "simulator/traces/runs.h"

namespace muster {

struct PolicyReplay {
  std::string policy;
  ReplayResult result;
};

// When the longest of them was over.
Duration EndOfReplays(const std::vector<PolicyReplay>& replays);

// GPUs over time, and the spread of waits, with a line for each replay of the trace.
std::vector<RunReport::Chart> ReplayCharts(const Trace& trace, const std::vector<PolicyReplay>& replays);

}  // namespace muster
