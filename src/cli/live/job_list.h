#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/live/live_settings.h"
#include "cli/live/options.h"
#include "engine/explain/inspector.h"
#include "kube/client.h"
#include "model/labels.h"

namespace muster {

struct JobQuery {
  std::string ns;          // Empty for all.
  std::string own_ns;      // To look at instead, for someone who may not list the cluster. Empty makes that an error.
  LabelSelector selector;  // Of a job's workload or PodGroup, or of any of its pods.
  Inspector::Detail detail = Inspector::Detail::kPlaces;
};

struct JobList {
  std::vector<JobView> jobs;  // Those that wait, in the order of service; those that run; those with no pods.
  std::optional<std::vector<QueueView>> queues;  // Those with work from the namespace. Unset if they may not be seen.
  std::optional<LiveSettings> live;              // Unset if the answer is from the namespace's Standing.
};

// Call DescribeLiveKinds first. Throws std::runtime_error.
JobList ListJobs(const LiveOptions& options, ApiClient& client, const JobQuery& query);

}  // namespace muster
