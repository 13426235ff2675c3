// The kinds of Kubeflow's training operator, but for its MPIJob.

#include <optional>
#include <string_view>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/workloads/kubeflow.h"

namespace muster {
namespace {

struct TrainingKind {
  std::string_view plural;
  KubeflowKind job;
};

const std::vector<TrainingKind>& TrainingKinds() {
  static const std::vector<TrainingKind> kinds = {{"tfjobs",
                                                   {.qualified_name = "kubeflow.org/TFJob",
                                                    .operator_name = "tfjob-controller",
                                                    .specs_key = "tfReplicaSpecs",
                                                    .roles = {"chief", "master", "ps", "worker", "evaluator"},
                                                    .allows_other_roles = true}},
                                                  {"pytorchjobs",
                                                   {.qualified_name = "kubeflow.org/PyTorchJob",
                                                    .operator_name = "pytorchjob-controller",
                                                    .specs_key = "pytorchReplicaSpecs",
                                                    .roles = {"master", "worker"},
                                                    .restart_policy = "OnFailure"}},
                                                  {"xgboostjobs",
                                                   {.qualified_name = "kubeflow.org/XGBoostJob",
                                                    .operator_name = "xgboostjob-controller",
                                                    .specs_key = "xgbReplicaSpecs",
                                                    .roles = {"master", "worker"}}},
                                                  {"paddlejobs",
                                                   {.qualified_name = "kubeflow.org/PaddleJob",
                                                    .operator_name = "paddlejob-controller",
                                                    .specs_key = "paddleReplicaSpecs",
                                                    .roles = {"master", "worker"},
                                                    .restart_policy = "OnFailure"}},
                                                  {"jaxjobs",
                                                   {.qualified_name = "kubeflow.org/JAXJob",
                                                    .operator_name = "jaxjob-controller",
                                                    .specs_key = "jaxReplicaSpecs",
                                                    .roles = {"worker"}}}};
  return kinds;
}

// Only a PyTorchJob or PaddleJob has an `elasticPolicy`.
Group ReadTrainingJob(const KubeflowKind& kind, const Json& job) {
  const Json elastic = job["spec"]["elasticPolicy"];
  return ReadKubeflowGroup(kind, job, ReadCount(FirstOf(elastic["minReplicas"], elastic["maxReplicas"])));
}

std::optional<Membership> JoinTrainingJob(const PodKeys& pod) {
  const std::string_view operator_name = ReadText(pod.labels[kOperatorLabel]);
  for (const TrainingKind& kind : TrainingKinds()) {
    if (kind.job.operator_name != operator_name) continue;
    std::optional<Membership> membership = JoinKubeflowJob(kind.job, pod);
    // Paddle's workers meet at the first, which its operator does not mark.
    if (membership && kind.plural == "paddlejobs" && membership->index == 0) membership->essential = true;
    return membership;
  }
  return std::nullopt;
}

}  // namespace

Api TrainingJobsApi() {
  Api api{.operator_gang = JoinTrainingJob};
  for (const TrainingKind& kind : TrainingKinds()) {
    const std::string_view name = kind.job.qualified_name;
    api.kinds.push_back({.group = "kubeflow.org",
                         .versions = {"v1"},
                         .name = name.substr(name.find('/') + 1),
                         .plural = kind.plural,
                         .read = [&kind](const Json& job) -> Object { return ReadTrainingJob(kind.job, job); },
                         .blank = Blank<Group>,
                         .expand = [&kind](const Json& job) { return ExpandTrainingJob(kind.job, job); }});
  }
  return api;
}

}  // namespace muster
