#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/explain/views.h"
#include "kube/client.h"

namespace muster {

// What the schedulers have told one namespace, in its Standings.
struct NamespaceStanding {
  std::vector<JobView> jobs;
  std::vector<QueueView> queues;
  std::set<std::string> scheduler_names;
  std::optional<Time> time;  // Of the latest change. Unset if there is no Standing.

  // Says on stderr where the answer comes from.
  void Note() const;
};

// Nothing if they may not be listed, or the kind is not installed. Throws std::runtime_error for other faults.
std::optional<NamespaceStanding> FetchStanding(ApiClient& client, const std::string& ns);

}  // namespace muster
