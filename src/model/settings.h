#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/accelerators.h"
#include "model/described_kind.h"
#include "model/gpu.h"
#include "model/labels.h"
#include "model/node.h"
#include "model/queue.h"
#include "model/rescheduling.h"
#include "model/time.h"

namespace muster {

// What `needs` and `prefers` can name. A node has the trait if any one sign of it is there.
struct NodeTrait {
  std::vector<std::string> labels;     // `key=value`, or `key` for any value but `false`.
  std::vector<std::string> resources;  // Allocatable; a final `*` stands for any ending.
  bool nvlinks = false;                // Its GpuNode shows one.
};

// What flags and the config file can change about the engine's decisions.
struct Settings {
  std::vector<std::string> scheduler_names = {"muster"};
  LabelSelector node_pool;  // Pods go only to these nodes.

  // Node labels that name ever wider parts of the network. Those that no node has cost nothing.
  std::vector<std::string> topology_levels = {"nvidia.com/gpu.clique",
                                              "accelerator.topograph.run/domain",
                                              "network.topology.nvidia.com/accelerator",
                                              "topology.k8s.aws/ultraserver-id",
                                              "fabric.topograph.run/tier-0",
                                              "fabric.topograph.run/tier-1",
                                              "fabric.topograph.run/tier-2",
                                              "network.topology.nvidia.com/leaf",
                                              "network.topology.nvidia.com/spine",
                                              "network.topology.nvidia.com/core",
                                              "cloud.google.com/gce-topology-subblock",
                                              "cloud.google.com/gce-topology-block",
                                              "topology.k8s.aws/network-node-layer-4",
                                              "topology.k8s.aws/network-node-layer-3",
                                              "topology.k8s.aws/network-node-layer-2",
                                              "topology.k8s.aws/network-node-layer-1",
                                              "oci.oraclecloud.com/host.rack_id",
                                              "oci.oraclecloud.com/host.network_block_id",
                                              "topology.kubernetes.io/rack",
                                              "topology.kubernetes.io/zone",
                                              "topology.kubernetes.io/region"};

  std::map<std::string, NodeTrait> traits = {
      {"infiniband",
       {.labels = {"feature.node.kubernetes.io/rdma.available", "feature.node.kubernetes.io/custom-rdma.available",
                   "feature.node.kubernetes.io/custom-rdma.enabled"},
        .resources = {"rdma/*"}}},
      {"nvlink", {.labels = {"nvidia.com/gpu.clique"}, .nvlinks = true}},
      {"ssd", {.labels = {"feature.node.kubernetes.io/storage-nonrotationaldisk"}}}};

  std::vector<DescribedKind> kinds;  // They take effect through DescribeKinds.

  Accelerators accelerators;  // An engine keeps those that it was made with.

  // How admission prepares a pod for the direct route.
  struct DirectRoute {
    bool cdi_names = true;                 // NVIDIA_VISIBLE_DEVICES gets CDI names rather than bare UUIDs.
    std::string runtime_class = "nvidia";  // Given to pods that name none, if it exists. Empty for none.
  } direct_route;

  struct GpuShares {
    GpuRoute route = GpuRoute::kDirect;  // Or kDra.
    int shares_per_gpu = 0;              // The capacity `shares` of a DRA device; 0 if it has none.
  } gpu_shares;

  // How long a gang that was never whole may stay partly bound, unless it names its own timeout.
  Duration gang_timeout = std::chrono::minutes(10);

  // How long a gang that once was whole may stay broken while it is in others' way. Unset: 30 minutes for training
  // jobs, and for ever for the rest.
  std::optional<Duration> broken_gang_timeout;

  QueueOrder order = QueueOrder::kAge;

  struct Requeue {
    bool suspend = true;  // A whole job is stopped by suspending it, where that can be done.
    Duration max_notice = std::chrono::hours(1);
  } requeue;

  struct Holds {
    // How long a gang waits before capacity is held for it. Unset holds none.
    std::optional<Duration> starvation_delay = std::chrono::hours(2);
    // The same, if it is sooner, for a gang with more GPUs than any node has.
    Duration multi_node_starvation_delay = std::chrono::minutes(30);
    // How long such a hold outlives the time that it was expected to take, before the gang waits for another.
    Duration starvation_timeout = std::chrono::hours(6);
    // The percentage of the cluster's GPUs above which no further starving gang gets a hold. One always can.
    int starvation_percent = 10;
    // How long a place is kept for members that have yet to be created.
    Duration late_members_timeout = std::chrono::minutes(30);
    // How long the place of a running gang's member is kept for its replacement. 0 keeps none.
    Duration replacement_timeout = std::chrono::minutes(5);
    bool taint_nodes = false;  // Shows holds to other schedulers.
  } holds;

  struct Preemption {
    enum class Mode : uint8_t { kOff, kExceptVolcano, kOn };
    Mode mode = Mode::kExceptVolcano;
    Duration min_runtime{0};  // Younger work is not displaced.
    bool fair_share = false;  // Queue priority and weighted share may preempt, not only guarantees.
    std::optional<int32_t> other_schedulers_below;  // Their pods of a lower priority may be preempted.
  } preemption;

  Autoscaler autoscaler = Autoscaler::kNone;
  // How long requested nodes may take to come. A reservation asks for its nodes this long before it starts.
  Duration scale_up_timeout = std::chrono::minutes(20);

  GpuHealthSettings gpu_health;
  Rescheduling rescheduling;

  // A queue's past usage counts half as much after this long.
  Duration usage_half_life = std::chrono::hours(1);
  // A day's record of usage is deleted this long after the day has ended.
  Duration usage_retention = std::chrono::days(100);

  // How many steps of search one Decide starts, and one gang's turn may take. A step is about 50 ns.
  int64_t work_per_decide = 160'000;

  // No further gang is placed while this many binds are unanswered, which keeps decisions fresh.
  int max_binds_in_flight = 256;
};

}  // namespace muster
