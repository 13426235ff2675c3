#pragma once

// What a generated pod is and asks for.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/decision.h"
#include "model/grants.h"
#include "tests/engine/properties/reference/cluster_state.h"

namespace muster::properties {

// Every pod has this label. A lone pod is named as its gang.
inline constexpr std::string_view kGangLabel = "gang";

// Half of a node's DRA devices have this attribute set, and some claims select by it.
inline constexpr std::string_view kLargeAttribute = "gpu.nvidia.com/large";
inline constexpr std::string_view kLargeSelector = "device.attributes['gpu.nvidia.com'].large";

// Stands for every accelerator but NVIDIA's. A node has GPUs of one vendor.
inline constexpr std::string_view kAmdGpu = "amd.com/gpu";

struct GpuAsk {
  GpuRoute route = GpuRoute::kDevicePlugin;
  int count = 0;
  int milli = kWholeGpu;  // Of each.
  bool large = false;
  bool known = true;  // False while the pod's claim is missing.
  std::string_view resource = kGpu;
  bool or_plugin = false;  // Its class has the device plugin as well as the direct route.

  int total_milli() const { return count * milli; }
  bool operator==(const GpuAsk&) const = default;
};

GpuAsk GpuAskOf(const ClusterState& state, const Pod& pod);

std::string GangOf(const Pod& pod);
bool IsOurs(const Pod& pod);
// A gang's workload, if it has one, is named after it.
inline std::string WorkloadNameOf(const std::string& gang) { return gang + "-job"; }
// Of the workload of a gang; null if there is none.
const Lifecycle* LifecycleOf(const ClusterState& state, const std::string& gang);
bool HasEnded(const ClusterState& state, const Pod& pod);
// By its own word, or because it is only left over from a job that has ended.
bool IsPreemptible(const ClusterState& state, const Pod& pod);
const Wishes& WishesOf(const Pod& pod);
const Relations& RelationsOf(const Pod& pod);

// The UUIDs of GPUs on the direct route and of DRA devices, which are named as their GPUs.
std::vector<std::string> GpusOf(const Grants& grants);
std::vector<std::string> GpusOf(const ClusterState& state, const Pod& bound);

// The pods that an Evict or a Suspend stops.
std::span<const Evict> StopsIn(const Decision& decision);

// The first name of the form `ml/NAME` in a title or a message; empty if it has none.
std::string NameIn(std::string_view text);

}  // namespace muster::properties
