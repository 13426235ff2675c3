#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/cluster/exporter_finder.h"
#include "health/monitor.h"
#include "kube/cluster_config.h"
#include "server/server.h"

namespace muster {

struct SourceOptions {
  enum class Kind : uint8_t { kNvml, kSmi, kDcgm, kAmd };
  Kind kind = Kind::kNvml;
  std::string nvml_library;
  // What kDcgm and kAmd read. The others ask it which pod has which GPU, if it has a namespace.
  ExporterOptions exporter;
  Duration timeout = std::chrono::seconds(30);
  // `/healthz` fails once the driver has been unreadable for this long; 0 for never.
  Duration restart_after = std::chrono::minutes(1);

  bool reads_driver() const { return kind == Kind::kNvml || kind == Kind::kSmi; }
};

struct AgentOptions {
  std::string node_name;
  SourceOptions source;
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
void RunAgent(const AgentOptions& options);

}  // namespace muster
