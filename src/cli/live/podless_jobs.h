#pragma once

// The engine knows a workload by its pods. These are the workloads that have none, and what keeps them from having any.

#include <optional>
#include <string>
#include <vector>

#include "cli/live/cluster_copy.h"
#include "engine/explain/views.h"
#include "model/accelerators.h"
#include "web/stoppage.h"

namespace muster {

// Why a workload is suspended; nothing if it is not.
std::optional<Stoppage> WhySuspended(const ClusterCopy& copy, const Group& workload);

struct PodlessJob {
  JobView view;   // Its queue is the one that it names, if any.
  Wishes wishes;  // Its own and its first pod's.
  std::string scheduler_name;
  bool suspended = false;
};

// For a PodGroup or workload with no pods of which nothing else is known: it has finished, or they are yet to come.
JobView ViewOfEmptyGroup(const Group& group);

// Those that have not ended, whichever scheduler they name. Of a workload and those that it has made, the topmost.
std::vector<PodlessJob> PodlessJobs(const ClusterCopy& copy, const Accelerators& accelerators);

}  // namespace muster
