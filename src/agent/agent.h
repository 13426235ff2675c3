#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/sources/source.h"
#include "health/monitor.h"
#include "kube/cluster_config.h"
#include "server/server.h"

namespace muster {

struct AgentOptions {
  std::string node_name;
  std::optional<ClusterConfig> cluster;  // Unset publishes nothing.
  bool print = false;                    // The GpuNode, as one line of JSON on stdout whenever it changes.
  std::optional<ListenAddress> listen;
  HealthPolicy policy;  // With `single_sample`, the agent stops after one, or after the burn-in if there is one.

  // Each may be empty.
  std::string pod_resources_socket;
  std::string kernel_log;
  std::vector<std::string> burn_in_command;
  Duration burn_in_duration = std::chrono::seconds(30);
};

// Samples, judges and publishes until SIGINT or SIGTERM, outlasting failures of the source and of the API server.
// For a single sample, such a failure is thrown as std::runtime_error.
void RunAgent(const AgentOptions& options, GpuSource& source);

}  // namespace muster
