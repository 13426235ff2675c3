#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/live/job_names.h"
#include "kube/client.h"
#include "model/object_ref.h"

namespace muster {

enum class JobAction : uint8_t { kHold, kRelease, kBump, kRequeue };

struct ActionTaken {
  std::string user;                // Who the API server says that the caller is.
  std::vector<ObjectRef> objects;  // Those that were annotated.
};

// Annotates the job's workload or PodGroup, or else its pods, and leaves an event that names the caller. It needs
// rights in the job's namespace only. It refuses what the chart's admission policy would. Throws std::runtime_error.
ActionTaken ActOnJob(ApiClient& client, JobAction action, const std::vector<NameInNamespace>& readings);

}  // namespace muster
