#pragma once

// What Kubeflow's operators share: replica specs, `runPolicy`, and labels under `training.kubeflow.org/`.
// Everything here throws FieldError.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "objects/api.h"
#include "objects/workloads/pod_maker.h"

namespace muster {

inline constexpr std::string_view kOperatorLabel = "training.kubeflow.org/operator-name";
inline constexpr std::string_view kJobRoleLabel = "training.kubeflow.org/job-role";
inline constexpr std::string_view kReplicaTypeLabel = "training.kubeflow.org/replica-type";
inline constexpr std::string_view kReplicaIndexLabel = "training.kubeflow.org/replica-index";

struct KubeflowKind {
  std::string_view qualified_name;
  std::string_view operator_name;  // As its pods' label has it.
  std::string_view specs_key;
  std::string_view role_label = kReplicaTypeLabel;
  // In lower case. The first that a job has leads it, and a lowered minimum drops pods from the last.
  std::vector<std::string_view> roles;
  int default_workers = 1;
  bool allows_other_roles = false;  // They come last.
  // The `restartPolicy` of a role that gives none. Empty for an operator that replaces a lost pod under any.
  std::string_view restart_policy = "Never";
};

struct KubeflowRole {
  std::string name;
  int replicas = 0;
  Json spec;
  PodMaker maker;  // Sets the labels for the operator, the job and the role.
};

// Those of the job's roles that have pods, in the order of `kind.roles`.
std::vector<KubeflowRole> ReadKubeflowRoles(const KubeflowKind& kind, const Json& job);
// The minimum is `minAvailable`; without it, all pods, of which at most `fewest_workers` workers.
Group ReadKubeflowGroup(const KubeflowKind& kind, const Json& job, std::optional<int> fewest_workers = std::nullopt);
std::optional<Membership> JoinKubeflowJob(const KubeflowKind& kind, const PodKeys& pod);
// The training operator's pods, `JOB-ROLE-INDEX`, all at once.
std::vector<ExpandedPod> ExpandTrainingJob(const KubeflowKind& kind, const Json& job);

}  // namespace muster
