#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/labels.h"
#include "model/node.h"
#include "model/resources.h"

namespace muster {

struct PreferredNodes {
  int weight = 0;
  NodeSelectorTerm term;

  bool operator==(const PreferredNodes&) const = default;
};

// Completes `it asks for X ...`.
inline constexpr std::string_view kMissedWebhook =
    "but missed Muster's admission webhook, so it would start without its GPUs. Create it again while the webhook runs";

// Whether a container takes NVIDIA_VISIBLE_DEVICES from an annotation that Muster writes with the bind.
enum class GpuVariable : uint8_t {
  kUnused,
  kPresent,
  kMissing,  // The pod asks for GPUs on the direct route, and would start without them.
};

// What a pod asks of a node by itself. Pods with equal demands share one filter result and one ranking of nodes.
struct Demands {
  Resources requests;  // As the kubelet counts them, with `pods: 1` and no zero amounts.
  GpuRequest direct_gpus;
  std::string gpu_class;     // The resource name of the class that admission turned into a request, on any route.
  GpuSelector gpu_selector;  // For `direct_gpus` and the accelerators in `requests`.
  // Set if its class has several routes. Its manifest then asks for kGpu, but where the direct route is one of them
  // that request is in `direct_gpus` and not in `requests`.
  GpuRouteSet gpu_routes;
  GpuVariable gpu_variable = GpuVariable::kUnused;

  LabelSelector node_selector;
  std::optional<NodeSelector> node_affinity;
  std::vector<PreferredNodes> preferred_nodes;
  std::vector<Toleration> tolerations;
  std::vector<std::string> needs;  // Node traits.
  std::vector<std::string> prefers;
  std::vector<std::string> node_features;  // The kubelet must declare them.

  // It takes `direct_gpus` on a node of the direct route, and as many of kGpu on any other.
  bool direct_or_named() const { return direct_gpus.count > 0 && gpu_routes.several(); }
  bool operator==(const Demands&) const = default;
};

struct PodAffinityTerm {
  // Unset matches no pod. `matchLabelKeys` and `mismatchLabelKeys` are already merged in.
  std::optional<LabelSelector> selector;
  // A pod's namespace must be listed or selected. The owner's is listed when the manifest gives neither.
  std::vector<std::string> namespaces;
  std::optional<LabelSelector> namespace_selector;
  std::string topology_key;
  int weight = 0;  // 0 for a required term.

  bool operator==(const PodAffinityTerm&) const = default;
};

struct SpreadConstraint {
  int max_skew = 1;
  std::string topology_key;
  bool required = true;
  std::optional<LabelSelector> selector;  // `matchLabelKeys` is already merged in.
  int min_domains = 1;
  bool honor_node_affinity = true;
  bool honor_taints = false;

  bool operator==(const SpreadConstraint&) const = default;
};

struct HostPort {
  std::string ip = "0.0.0.0";
  std::string protocol = "TCP";
  int port = 0;

  bool operator==(const HostPort&) const = default;
};

// A PersistentVolumeClaim or ResourceClaim in the pod's namespace.
struct ClaimUse {
  std::string name;            // Empty while the claim has yet to be generated.
  bool generated = false;      // Made for this pod, which must own it.
  std::string claim_template;  // Set, with `entry`, while a ResourceClaim has yet to be generated.
  std::string entry;           // Its name in the pod.
  bool anew = false;      // Stands for a claim like this one with no devices yet, as the pod's replacement will have.
  std::string pod_group;  // The pod's `schedulingGroup`, which may own a generated ResourceClaim in its stead.

  bool operator==(const ClaimUse&) const = default;
};

// A pod's constraints whose answer depends on other pods or objects.
struct Relations {
  std::vector<PodAffinityTerm> affinity;
  std::vector<PodAffinityTerm> anti_affinity;
  std::vector<SpreadConstraint> spread;
  std::vector<HostPort> host_ports;
  std::vector<ClaimUse> volume_claims;
  std::vector<ClaimUse> device_claims;

  bool operator==(const Relations&) const = default;
};

}  // namespace muster
