#include "bench/engine_clusters.h"

#include <fmt/format.h>

#include "tests/engine/builders.h"

namespace muster {

std::string BenchCluster::NodeName(int index) { return fmt::format("gpu-node-{:05}", index); }

BenchCluster::BenchCluster(int nodes, bool direct) {
  for (int i = 0; i < nodes; ++i) {
    Node node = GpuMachine(NodeName(i), kGpusPerNode);
    const std::string rack = fmt::to_string(i / 16);
    const std::string block = fmt::to_string(i / 1024);
    node.labels = {{kHostLabel, node.ref.name}, {kRackLabel, rack}, {kBlockLabel, block}};
    if (direct) engine.Set(ServeDirectly(node));
    engine.Set(std::move(node));
  }
}

Pod BenchCluster::NewPod(std::shared_ptr<const Demands> demands) {
  return {.ref = PodRef(pods_++), .created = now, .scheduler_name = "muster", .demands = std::move(demands)};
}

ObjectRef BenchCluster::PodRef(uint64_t number) {
  return {"Pod", "ml", fmt::format("training-run-{}", number), fmt::format("00000000-0000-4000-8000-{:012}", number)};
}

std::vector<Decision> BenchCluster::Settle() {
  std::vector<Decision> actions;
  do {
    for (Decision& decision : engine.Decide(now)) {
      if (const auto* bind = std::get_if<Bind>(&decision)) engine.BindEnded(bind->pod, BindOutcome::kBound);
      if (std::holds_alternative<Bind>(decision) || std::holds_alternative<Evict>(decision))
        actions.push_back(std::move(decision));
    }
  } while (engine.NextWake() <= now);
  return actions;
}

}  // namespace muster
