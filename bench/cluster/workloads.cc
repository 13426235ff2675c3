#include "bench/cluster/workloads.h"

#include <algorithm>
#include <array>
#include <functional>
#include <future>

#include "tests/support/manifests.h"

namespace muster {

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

namespace {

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

// As an operator makes them: each job has requests of its own, all mount one volume, and each has 4 KB of environment.
TestPod RealisticMember(int index, BacklogSize size) {
  constexpr int kVariables = 64;
  const int job = index / kGangSize;
  TestPod pod = GangMember(index, size);
  pod.requests = {{"cpu", fmt::format("{}m", 2000 + job % 4000)}, {"memory", fmt::format("{}Mi", 16384 + job)}};
  pod.spec = "volumes: [{name: data, persistentVolumeClaim: {claimName: datasets}}], ";
  pod.container = "volumeMounts: [{name: data, mountPath: /data}], env: [";
  for (int i = 0; i < kVariables; ++i) {
    pod.container += fmt::format("{{name: TRAIN_SETTING_{:02}, value: '/data/jobs/{:05}/{:031}'}}, ", i, job, i);
  }
  pod.container += "]";
  return pod;
}

void CreateSharedVolume(ControlPlane& control_plane) {
  control_plane.api().Apply(R"(
apiVersion: v1
kind: PersistentVolume
metadata: {name: datasets}
spec:
  capacity: {storage: 1Ti}
  accessModes: [ReadWriteMany]
  nfs: {server: files.invalid, path: /datasets}
  claimRef: {namespace: default, name: datasets}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: datasets, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}, volumeName: datasets}
status: {phase: Bound}
)");
}

using MakeMember = TestPod (*)(int index, BacklogSize size);

template <MakeMember Member>
int CreateGangs(ControlPlane& control_plane, BacklogSize size) {
  CreateBacklogNodes(control_plane, size);
  CreateSharedVolume(control_plane);
  CreateInParallel(control_plane, size.pods, [&](int i) { return PodManifest(Member(i, size)); });
  return size.pods;
}

template <MakeMember Member>
int CreateRunningCluster(ControlPlane& control_plane, BacklogSize size) {
  CreateBacklogNodes(control_plane, size);
  CreateSharedVolume(control_plane);
  CreateInParallel(control_plane, size.pods - 1, [&](int i) {
    TestPod pod = Member(i, {.pods = size.pods - 1});
    // Each node keeps a GPU free.
    if (i / size.nodes >= kGpusPerNode - 1) pod.gpus = 0;
    pod.spec += "nodeName: " + BacklogNode(i % size.nodes);
    return PodManifest(pod);
  });
  control_plane.api().Apply(PodManifest({.name = "waiting", .gpus = 1}));
  return 1;
}

// Each node has two of three models, and each pod selects a third of the cluster's GPUs.
int CreateClaims(ControlPlane& control_plane, BacklogSize size) {
  constexpr std::array kModels = {"T4", "A100", "H100"};
  constexpr std::array kMemory = {"16Gi", "40Gi", "80Gi"};
  const auto model_of = [](int node, int gpu) { return (node + gpu / (kGpusPerNode / 2)) % 3; };
  control_plane.api().Apply(R"({apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu},
      spec: {selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]}})");
  CreateInParallel(control_plane, size.nodes, [&](int node) {
    std::string devices;
    for (int gpu = 0; gpu < kGpusPerNode; ++gpu) {
      devices +=
          fmt::format("{{name: gpu-{}, attributes: {{model: {{string: {}}}}}, capacity: {{memory: {{value: {}}}}}}},",
                      gpu, kModels[model_of(node, gpu)], kMemory[model_of(node, gpu)]);
    }
    return fmt::format(
               "{{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {{name: {0}}}, spec: {{driver: "
               "gpu.example.com, nodeName: {0}, pool: {{name: {0}, resourceSliceCount: 1}}, devices: [{1}]}}}}",
               BacklogNode(node), devices) +
           NodeManifest({.name = BacklogNode(node), .gpus = 0});
  });
  CreateInParallel(control_plane, size.pods, [&](int i) {
    const int model = model_of(i % size.nodes, i / size.nodes);
    return fmt::format(
               "{{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {{name: {}}}, spec: {{devices: "
               "{{requests: [{{name: gpu, exactly: {{deviceClassName: gpu, selectors: [{{cel: {{expression: "
               "\"device.attributes['gpu.example.com'].model == '{}' && "
               "device.capacity['gpu.example.com'].memory.compareTo(quantity('{}')) >= 0\"}}}}]}}}}]}}}}}}",
               BacklogPod(i), kModels[model], kMemory[model]) +
           PodManifest({.name = BacklogPod(i),
                        .requests = {{"cpu", "4"}, {"memory", "32Gi"}},
                        .spec = fmt::format("resourceClaims: [{{name: gpu, resourceClaimName: {}}}]", BacklogPod(i))});
  });
  return size.pods;
}

}  // namespace

const std::vector<BenchWorkload>& BenchWorkloads() {
  static const std::vector<BenchWorkload> workloads = {
      {.name = "gangs",
       .description = "a backlog of 1-GPU pods in gangs of 8",
       .sizes = {{1000, 5000}, {5000, 20000}},
       .create = CreateGangs<GangMember>,
       .targets = {.rate_over_kube_scheduler = 3,
                   .rate_over_ceiling = 0.75,
                   .cpu_over_kube_scheduler = 0.1,
                   .memory_over_kube_scheduler = 0.25}},
      {.name = "realistic",
       .description = "the same gangs, each with its own requests, a shared volume and 4 KB of environment",
       .sizes = {{1000, 5000}},
       .create = CreateGangs<RealisticMember>,
       .targets = {.rate_over_ceiling = 0.9, .cpu_over_kube_scheduler = 0.05, .memory_over_kube_scheduler = 0.2}},
      {.name = "claims",
       .description = "pods with one CEL-selected ResourceClaim each, on nodes of mixed GPU models",
       .sizes = {{500, 2000}},
       .create = CreateClaims,
       .targets = {.rate_over_kube_scheduler = 5}},
      {.name = "restart",
       .description = "the first bind in a cluster whose other pods are all bound",
       .sizes = {{5000, 50000}},
       .create = CreateRunningCluster<GangMember>,
       .targets = {.rate_over_kube_scheduler = 1},
       .pods_per_node = 2 * kGpusPerNode},
      {.name = "restart-realistic",
       .description = "the first bind in a cluster of realistic pods that are all bound",
       .sizes = {{2000, 20000}},
       .create = CreateRunningCluster<RealisticMember>,
       .targets = {.rate_over_kube_scheduler = 2},
       .pods_per_node = 2 * kGpusPerNode},
  };
  return workloads;
}

}  // namespace muster
