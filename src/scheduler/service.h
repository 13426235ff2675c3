#pragma once

#include <optional>
#include <string>

#include "kube/cluster_config.h"
#include "kube/leader_election.h"
#include "model/settings.h"
#include "scheduler/config_reload.h"
#include "scheduler/dry_run.h"
#include "scheduler/webhook/options.h"
#include "server/server.h"

namespace muster {

struct ServiceOptions {
  ClusterConfig cluster;
  Settings settings;
  std::string config_text;              // What `settings` were read from; empty for the defaults.
  std::optional<ConfigFile> config;     // Where `settings` came from, if that can be read again.
  std::optional<DryRunFormat> dry_run;  // Prints decisions instead of carrying them out. Requires: no `lease`.
  std::optional<ListenAddress> listen;  // For probes, metrics and the dashboard.
  std::optional<LeaseOptions> lease;    // Unset leads at once. Its `identity` is filled in.
  std::optional<WebhookOptions> webhook;
  // A loop that is busy for longer at a stretch counts as stuck: `/healthz` fails and the Lease is left to run out.
  Duration stuck_after = std::chrono::seconds(30);
};

// Schedules until SIGINT or SIGTERM. Throws std::runtime_error if the port is taken, or if the API server cannot be
// reached, trusted or logged in to at the start; later faults are waited out.
void RunSchedulerService(ServiceOptions options);

}  // namespace muster
