#include "objects/api.h"
#include "objects/workloads/kubeflow.h"

namespace muster {
namespace {

const KubeflowKind& TfJob() {
  static const KubeflowKind kind{.qualified_name = "kubeflow.org/TFJob",
                                 .operator_name = "tfjob-controller",
                                 .specs_key = "tfReplicaSpecs",
                                 .role_label = kReplicaTypeLabel,
                                 .roles = {"chief", "master", "ps", "worker", "evaluator"},
                                 .allows_other_roles = true};
  return kind;
}

Group ReadTfJob(const Json& job) { return ReadKubeflowGroup(TfJob(), job); }

}  // namespace

Api TfJobsApi() {
  return {.kinds = {Readable<ReadTfJob>({.group = "kubeflow.org",
                                         .versions = {"v1"},
                                         .name = "TFJob",
                                         .plural = "tfjobs",
                                         .expand = [](const Json& job) { return ExpandTrainingJob(TfJob(), job); }})},
          .operator_gang = [](const PodKeys& pod) { return JoinKubeflowJob(TfJob(), pod); }};
}

}  // namespace muster
