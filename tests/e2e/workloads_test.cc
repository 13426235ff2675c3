// Gangs that have no PodGroup. The pods are written out as each operator labels them.

#include <fmt/format.h>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

// A workload named `job` with three pods of 8 GPUs.
struct OperatorCase {
  std::string kind;
  std::string api_version;
  std::string resource;  // Set when the workload is the direct owner of all its pods.
  std::string spec;      // POD stands for the pod template.
  StringMap labels;      // Of every pod.
  StringMap annotations;
  std::vector<std::pair<std::string, StringMap>> pods;
};

void PrintTo(const OperatorCase& c, std::ostream* out) { *out << c.kind; }

StringMap Replica(const std::string& type, int index) {
  return {{"training.kubeflow.org/replica-type", type}, {"training.kubeflow.org/replica-index", std::to_string(index)}};
}

StringMap KubeflowJob(const std::string& operator_name) {
  return {{"training.kubeflow.org/operator-name", operator_name}, {"training.kubeflow.org/job-name", "job"}};
}

std::vector<OperatorCase> OperatorCases() {
  const std::string role = "training.kubeflow.org/job-role";
  const std::string lws = "leaderworkerset.sigs.k8s.io/";
  const std::string completion = "batch.kubernetes.io/job-completion-index";
  const StringMap job_set = {{"jobset.sigs.k8s.io/jobset-name", "job"},
                             {"jobset.sigs.k8s.io/replicatedjob-name", "node"},
                             {"jobset.sigs.k8s.io/job-index", "0"}};
  const StringMap ray_worker = {{"ray.io/node-type", "worker"}, {"ray.io/group", "gpu"}};
  return {
      {.kind = "PyTorchJob",
       .api_version = "kubeflow.org/v1",
       .resource = "pytorchjobs.kubeflow.org",
       .spec = "pytorchReplicaSpecs: {Master: {replicas: 1, template: POD}, Worker: {replicas: 2, template: POD}}",
       .labels = KubeflowJob("pytorchjob-controller"),
       .pods = {{"job-master-0", Replica("master", 0)},
                {"job-worker-0", Replica("worker", 0)},
                {"job-worker-1", Replica("worker", 1)}}},
      {.kind = "TFJob",
       .api_version = "kubeflow.org/v1",
       .resource = "tfjobs.kubeflow.org",
       .spec = "tfReplicaSpecs: {PS: {replicas: 1, template: POD}, Worker: {replicas: 2, template: POD}}",
       .labels = KubeflowJob("tfjob-controller"),
       .pods = {{"job-ps-0", Replica("ps", 0)},
                {"job-worker-0", Replica("worker", 0)},
                {"job-worker-1", Replica("worker", 1)}}},
      {.kind = "MPIJob",
       .api_version = "kubeflow.org/v2beta1",
       .spec = "mpiReplicaSpecs: {Launcher: {replicas: 1, template: POD}, Worker: {replicas: 2, template: POD}}",
       .labels = KubeflowJob("mpi-operator"),
       .pods = {{"job-launcher-x7k2p", {{role, "launcher"}}},
                {"job-worker-0", {{role, "worker"}}},
                {"job-worker-1", {{role, "worker"}}}}},
      {.kind = "JobSet",
       .api_version = "jobset.x-k8s.io/v1alpha2",
       .spec = "replicatedJobs: [{name: node, replicas: 1, template: {spec: {parallelism: 3, completions: 3, "
               "template: POD}}}]",
       .labels = job_set,
       .annotations = job_set,
       .pods = {{"job-node-0-0-a", {{completion, "0"}}},
                {"job-node-0-1-b", {{completion, "1"}}},
                {"job-node-0-2-c", {{completion, "2"}}}}},
      {.kind = "LeaderWorkerSet",
       .api_version = "leaderworkerset.x-k8s.io/v1",
       .spec = "replicas: 1, leaderWorkerTemplate: {size: 3, workerTemplate: POD}",
       .labels = {{lws + "name", "job"}, {lws + "group-index", "0"}},
       .annotations = {{lws + "size", "3"}},
       .pods = {{"job-0", {{lws + "worker-index", "0"}}},
                {"job-0-1", {{lws + "worker-index", "1"}}},
                {"job-0-2", {{lws + "worker-index", "2"}}}}},
      {.kind = "RayCluster",
       .api_version = "ray.io/v1",
       .resource = "rayclusters.ray.io",
       .spec = "headGroupSpec: {template: POD}, workerGroupSpecs: [{groupName: gpu, replicas: 2, template: POD}]",
       .labels = {{"ray.io/cluster", "job"}},
       .pods = {{"job-head", {{"ray.io/node-type", "head"}, {"ray.io/group", "headgroup"}}},
                {"job-gpu-worker-a", ray_worker},
                {"job-gpu-worker-b", ray_worker}}},
  };
}

constexpr std::string_view kEightGpuTemplate =
    "{spec: {schedulerName: muster, restartPolicy: Never, "
    "containers: [{name: main, image: job, resources: {limits: {nvidia.com/gpu: 8}}}]}}";

class Operators : public ClusterTest, public testing::WithParamInterface<OperatorCase> {};

TEST_P(Operators, AWorkloadIsAGangWithNoPodGroup) {
  const OperatorCase& c = GetParam();
  std::string spec = c.spec;
  for (size_t at = 0; (at = spec.find("POD")) != std::string::npos;) spec.replace(at, 3, kEightGpuTemplate);
  Apply(GpuNodes(2));
  StartMuster();
  Apply(
      fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: job}}, spec: {{{}}}}}", c.api_version, c.kind, spec));

  std::string owner;
  if (!c.resource.empty()) {
    owner = fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: job, uid: '{}', controller: true}}]",
                        c.api_version, c.kind, api().Get(c.resource, "job").uid());
  }
  std::vector<std::string> names;
  for (auto [name, labels] : c.pods) {
    labels.insert(c.labels.begin(), c.labels.end());
    Apply(PodManifest({.name = name, .gpus = 8, .labels = labels, .annotations = c.annotations, .metadata = owner}));
    names.push_back(name);
  }
  for (const std::string& name : names) WaitForReason(name, "2 fit");

  Apply(NodeManifest({.name = "n3"}));
  WaitBound(names);
}

INSTANTIATE_TEST_SUITE_P(Each, Operators, testing::ValuesIn(OperatorCases()), testing::PrintToStringParamName());

using BatchJobs = ClusterTest;

TEST_F(BatchJobs, AreGangsOnlyWhenLabelled) {
  if (!FindProgram("kube-controller-manager")) GTEST_SKIP() << "needs kube-controller-manager";
  const auto job = [](std::string_view name, std::string_view metadata) {
    return fmt::format(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {}}}, "
        "spec: {{parallelism: 3, template: {{metadata: {{{}}}, {}}}}}",
        name, metadata, kEightGpuTemplate.substr(1));
  };
  const auto bound_pods_of = [&](const std::string& name) {
    return api().List("pods", "fieldSelector=spec.nodeName!%3D&labelSelector=job-name%3D" + name).size();
  };
  Apply(GpuNodes(2));
  Adopt(control_plane().StartControllerManager("job-controller"));
  StartMuster();

  Apply(job("gang", "labels: {muster.dev/gang: gang}, annotations: {muster.dev/min-members: '3'}"));
  Eventually("the Job has its pods", [&] { return api().List("pods").size() == 3; });
  for (const ApiObject& pod : api().List("pods")) WaitForReason(pod.name(), "2 fit");

  Apply(job("plain", ""));
  Eventually("the plain Job takes both nodes", [&] { return bound_pods_of("plain") == 2; });
  EXPECT_EQ(bound_pods_of("gang"), 0);
}

}  // namespace
}  // namespace muster
