#pragma once

// Where a pod may go, as Kubernetes and the docs define it. Slow and plain, and shares no code with the engine.
// Each `Why...` returns the first objection, or nothing.

#include <span>
#include <string>
#include <vector>

#include "tests/engine/properties/reference/cluster_state.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {

// A pod on a node.
struct Place {
  const Pod* pod = nullptr;
  std::string node;
  std::vector<std::string> gpus;  // Empty on the device plugin's route, where the kubelet chooses.
};

// Of the pods that are bound and have not finished.
std::vector<Place> PlacesIn(const ClusterState& state);

// A GPU that a scheduler can hand out by name.
struct NamedGpu {
  std::string uuid;
  bool large = false;
};

std::vector<NamedGpu> NamedGpusOn(const ClusterState& state, const std::string& node, GpuRoute route);
int CountGpusOn(const ClusterState& state, const std::string& node);
// With the route that the pod would take on this node.
GpuAsk GpuAskOn(const ClusterState& state, const Pod& pod, const std::string& node);
// What the node's kubelet counts.
Resources RequestsAt(const ClusterState& state, const Place& place);
// Quarantined or cordoned.
std::vector<std::string> BadGpusOn(const ClusterState& state, const std::string& node);
// How much of a GPU these pods take.
int MilliTaken(std::span<const Place> places, const std::string& uuid);

// Whatever else runs there: cordons, taints, selectors, volumes.
std::string WhyNodeRefuses(const ClusterState& state, const Pod& pod, const std::string& node);
// Whether the named GPUs are what the pod asked for, and sound.
std::string WhyWrongGpus(const ClusterState& state, const Place& place);
// Beside the other pods, on any node: resources, GPUs, host ports, anti-affinity, volumes for one pod.
std::string WhyNoRoom(const ClusterState& state, const Place& place, std::span<const Place> others);

}  // namespace muster::properties
