#pragma once

// Model objects for tests and benchmarks that drive the engine directly.

#include <memory>
#include <string>

#include "model/object.h"

namespace muster {

inline constexpr std::string_view kRackLabel = "topology.kubernetes.io/rack";
inline constexpr std::string_view kHostLabel = "kubernetes.io/hostname";

inline Node GpuMachine(const std::string& name, int gpus, const std::string& rack = "r") {
  return {.ref = {.kind = "Node", .name = name},
          .labels = {{kHostLabel, name}, {kRackLabel, rack}},
          .allocatable = {{kCpu, 96'000}, {kMemory, int64_t{768} << 30}, {kPods, 110}, {kGpu, gpus}},
          .gpus = {.any = gpus > 0}};
}

// Turns the node to the direct route, and returns its inventory.
inline GpuNode ServeDirectly(Node& node, const std::string& model = "H100") {
  GpuNode inventory{.ref = {.kind = "muster.dev/GpuNode", .name = node.ref.name}};
  for (int i = 0; i < node.allocatable.Get(kGpu); ++i) {
    inventory.gpus.push_back(
        {.uuid = node.ref.name + "-gpu-" + std::to_string(i), .model = model, .memory = int64_t{80} << 30});
  }
  node.allocatable.Erase(kGpu);
  std::vector<Labels::Item> labels = node.labels.Items();
  labels.emplace_back(kGpuRouteLabel, "direct");
  node.labels = Labels(labels);
  return inventory;
}

inline std::shared_ptr<const Demands> Asking(int gpus, int64_t millicores = 1000, GpuRequest direct = {}) {
  Demands demands{.requests = {{kCpu, millicores}, {kMemory, millicores << 22}, {kPods, 1}},
                  .direct_gpus = std::move(direct)};
  if (gpus > 0) demands.requests.Set(kGpu, gpus);
  return std::make_shared<const Demands>(std::move(demands));
}

inline Pod WaitingPod(const std::string& name, std::shared_ptr<const Demands> demands, Time created = {}) {
  return {.ref = {"Pod", "ml", name, "uid-" + name},
          .created = created,
          .scheduler_name = "muster",
          .demands = std::move(demands)};
}

inline std::shared_ptr<const Membership> InGang(const std::string& gang, int min_members) {
  return std::make_shared<const Membership>(
      Membership{.group = {"muster.dev/gang", "ml", gang}, .declared_by_pods = true, .min_members = min_members});
}

inline Queue QueueNamed(const std::string& name) {
  return {.ref = {.kind = "muster.dev/Queue", .name = name, .uid = name}};
}

}  // namespace muster
