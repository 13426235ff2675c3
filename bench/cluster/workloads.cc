#include "bench/cluster/workloads.h"

#include <algorithm>
#include <functional>
#include <future>

#include "tests/support/manifests.h"

namespace muster {
namespace {

void CreateInParallel(ControlPlane& control_plane, int count, const std::function<std::string(int)>& manifest) {
  constexpr int kWriters = 8;
  std::vector<std::future<void>> writers(kWriters);
  for (int writer = 0; writer < kWriters; ++writer) {
    writers[writer] = std::async(std::launch::async, [&, writer] {
      AdminApi api(control_plane.kubeconfig());
      for (int i = writer; i < count; i += kWriters) api.Apply(manifest(i));
    });
  }
  for (auto& writer : writers) writer.get();
}

void CreateBacklogNodes(ControlPlane& control_plane, BacklogSize size) {
  CreateInParallel(control_plane, size.nodes,
                   [](int i) { return NodeManifest({.name = BacklogNode(i), .gpus = kGpusPerNode}); });
}

TestPod GangMember(int index, BacklogSize size) {
  const int gang = index / kGangSize;
  return {.name = BacklogPod(index),
          .gpus = 1,
          .gang = fmt::format("gang-{:05}", gang),
          .min_members = std::min(kGangSize, size.pods - gang * kGangSize),
          .requests = {{"cpu", "4"}, {"memory", "32Gi"}}};
}

int CreateGangs(ControlPlane& control_plane, BacklogSize size) {
  CreateBacklogNodes(control_plane, size);
  CreateInParallel(control_plane, size.pods, [&](int i) { return PodManifest(GangMember(i, size)); });
  return size.pods;
}

int CreateRunningCluster(ControlPlane& control_plane, BacklogSize size) {
  CreateBacklogNodes(control_plane, size);
  CreateInParallel(control_plane, size.pods - 1, [&](int i) {
    TestPod pod = GangMember(i, {.pods = size.pods - 1});
    pod.spec = "nodeName: " + BacklogNode(i / kGpusPerNode);
    return PodManifest(pod);
  });
  control_plane.api().Apply(PodManifest({.name = "waiting", .gpus = 1}));
  return 1;
}

}  // namespace

const std::vector<BenchWorkload>& BenchWorkloads() {
  static const std::vector<BenchWorkload> workloads = {
      {.name = "gangs",
       .description = "a backlog of 1-GPU pods in gangs of 8",
       .sizes = {{1000, 5000}, {5000, 20000}},
       .create = CreateGangs,
       .targets = {.rate_over_kube_scheduler = 3,
                   .rate_over_ceiling = 0.75,
                   .cpu_over_kube_scheduler = 0.1,
                   .memory_over_kube_scheduler = 0.25}},
      {.name = "restart",
       .description = "the first bind in a cluster whose other pods are all bound",
       .sizes = {{5000, 20000}},
       .create = CreateRunningCluster,
       .runs_by_default = false},
  };
  return workloads;
}

}  // namespace muster
