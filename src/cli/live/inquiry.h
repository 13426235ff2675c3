#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/live/cluster_copy.h"
#include "engine/explain/views.h"
#include "model/object.h"
#include "model/settings.h"

namespace muster {

// What there is to say about one gang.
struct Diagnosis {
  GangDetails details;
  std::string live_reason;              // What the running scheduler has written, if that differs.
  std::vector<std::string> free_nodes;  // Where pods that are still unbound have room now.
  std::vector<std::string> prospects;   // Evictions of it, or for it, that the scheduler has not made.
  std::string other_scheduler;          // Set if Muster does not answer to the name that it uses.
  std::string code;                     // In place of the gang's, for a cause that the engine does not see.
  int requeues = 0;                     // How often Muster has requeued its job.
  std::optional<StartRange> start;
};

struct Diagnoses {
  std::vector<Diagnosis> gangs;
  int left_out = 0;  // Pods of further gangs.
};

// Runs the engine on `cluster`, and describes the first few gangs of `subjects`, which are pods or PodGroups. To
// estimate a start, it then plays the future in which running work takes its expected time and nothing new arrives.
Diagnoses Inquire(const ClusterCopy& cluster, const std::vector<const Object*>& subjects, const Settings& settings,
                  Time now);

// From a row of a Standing, or of a job with no pods, and the live pods that it has.
Diagnosis DiagnosisFromView(JobView job, const std::vector<const Pod*>& pods);

// From the pod's own status alone.
Diagnosis DiagnosisFromStatus(const Pod& pod);

}  // namespace muster
