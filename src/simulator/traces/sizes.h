#pragma once

#include <functional>
#include <vector>

#include "simulator/report/report.h"
#include "simulator/traces/runs.h"

namespace muster {

// One of several clusters of equal nodes that the same jobs are run on.
struct TraceSize {
  std::vector<TraceNode> nodes;
  std::vector<NodeFault> faults;
};

using CompareOnTrace = std::function<RunReport(Trace, const RunProgress&)>;

// Runs the trace's jobs and queues on each size, and leads every row with the number of nodes. The pods and jobs that
// the report lists are those of the first size. With one size, the report is just what `compare` gives.
RunReport CompareSizes(Trace trace, std::vector<TraceSize> sizes, const CompareOnTrace& compare,
                       const RunProgress& progress);

}  // namespace muster
