#include "objects/api.h"
#include "objects/fields.h"
#include "objects/workloads/kubeflow.h"

namespace muster {
namespace {

const KubeflowKind& PyTorchJob() {
  static const KubeflowKind kind{.qualified_name = "kubeflow.org/PyTorchJob",
                                 .operator_name = "pytorchjob-controller",
                                 .specs_key = "pytorchReplicaSpecs",
                                 .role_label = kReplicaTypeLabel,
                                 .roles = {"master", "worker"}};
  return kind;
}

Group ReadPyTorchJob(const Json& job) {
  const Json elastic = job["spec"]["elasticPolicy"];
  return ReadKubeflowGroup(PyTorchJob(), job, ReadCount(FirstOf(elastic["minReplicas"], elastic["maxReplicas"])));
}

}  // namespace

Api PyTorchJobsApi() {
  return {.kinds = {Readable<ReadPyTorchJob>(
              {.group = "kubeflow.org",
               .versions = {"v1"},
               .name = "PyTorchJob",
               .plural = "pytorchjobs",
               .expand = [](const Json& job) { return ExpandTrainingJob(PyTorchJob(), job); }})},
          .operator_gang = [](const PodKeys& pod) { return JoinKubeflowJob(PyTorchJob(), pod); }};
}

}  // namespace muster
