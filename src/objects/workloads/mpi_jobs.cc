// One kind with two operators: mpi-operator serves `v2beta1`, and the training operator `v1`.

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/workloads/kubeflow.h"

namespace muster {
namespace {

const KubeflowKind& MpiJob() {
  static const KubeflowKind kind{.qualified_name = "kubeflow.org/MPIJob",
                                 .operator_name = "mpi-operator",
                                 .specs_key = "mpiReplicaSpecs",
                                 .role_label = kJobRoleLabel,
                                 .roles = {"launcher", "worker"},
                                 .default_workers = 0,
                                 .restart_policy = ""};
  return kind;
}

const KubeflowKind& MpiJobV1() {
  static const KubeflowKind kind{.qualified_name = "kubeflow.org/MPIJob",
                                 .operator_name = "mpijob-controller",
                                 .specs_key = "mpiReplicaSpecs",
                                 .roles = {"launcher", "worker"},
                                 .default_workers = 0};
  return kind;
}

bool IsMpiJobV1(const Json& job) { return job["apiVersion"].String() == "kubeflow.org/v1"; }

// The launcher, then the workers if there are any.
std::vector<KubeflowRole> ReadMpiRoles(const Json& job) {
  std::vector<KubeflowRole> roles = ReadKubeflowRoles(IsMpiJobV1(job) ? MpiJobV1() : MpiJob(), job);
  if (roles.empty() || roles[0].name != "launcher" || roles[0].replicas != 1) {
    job["spec"]["mpiReplicaSpecs"].Fail("an MPIJob needs exactly one Launcher");
  }
  PodMaker& launcher = roles[0].maker;
  if (IsMpiJobV1(job)) {
    launcher.Label(kJobRoleLabel, "master");
    return roles;
  }
  const std::string job_name = launcher.workload_name() + "-launcher";
  launcher = AsJobPod(launcher, job_name, 0, false).OwnedBy("batch/v1", "Job", job_name);
  if (job["spec"]["runLauncherAsWorker"].Bool()) launcher.Label(kReplicaIndexLabel, "0");
  return roles;
}

bool LauncherWaits(const Json& job) {
  return ReadChoice(job["spec"]["launcherCreationPolicy"], false,
                    {{"AtStartup", false}, {"WaitForWorkersReady", true}});
}

Group ReadMpiJob(const Json& job) {
  const std::vector<KubeflowRole> roles = ReadMpiRoles(job);
  Group group = ReadKubeflowGroup(MpiJob(), job);
  if (LauncherWaits(job) && roles.size() > 1) group.roles[0].late_template = roles[0].maker.Foresee("launcher");
  return group;
}

std::vector<ExpandedPod> ExpandMpiJob(const Json& job) {
  const std::vector<KubeflowRole> roles = ReadMpiRoles(job);
  const std::string& name = roles[0].maker.workload_name();
  Expansion pods;
  std::vector<std::string> workers;
  if (roles.size() > 1) {
    const int first_index = job["spec"]["runLauncherAsWorker"].Bool() ? 1 : 0;
    pods.Expect(roles[1].replicas, roles[1].spec["replicas"]);
    for (int i = 0; i < roles[1].replicas; ++i) {
      PodMaker maker = roles[1].maker;
      maker.Label(kReplicaIndexLabel, fmt::to_string(first_index + i));
      workers.push_back(pods.Add(maker, fmt::format("{}-worker-{}", name, i)));
    }
  }
  if (!LauncherWaits(job)) workers.clear();
  pods.Add(roles[0].maker, name + "-launcher", workers);
  return std::move(pods).Finish(job["spec"]["runPolicy"]["suspend"].Bool());
}

std::optional<Membership> JoinMpiJob(const PodKeys& pod) {
  std::optional<Membership> v1 = JoinKubeflowJob(MpiJobV1(), pod);
  if (!v1) return JoinKubeflowJob(MpiJob(), pod);
  // This operator creates every pod at once, so they make a gang even where the MPIJob cannot be seen.
  v1->declared_by_pods = true;
  return v1;
}

}  // namespace

Api MpiJobsApi() {
  return {.kinds = {Readable<ReadMpiJob>({.group = "kubeflow.org",
                                          .versions = {"v2beta1", "v1"},
                                          .name = "MPIJob",
                                          .plural = "mpijobs",
                                          .expand = ExpandMpiJob})},
          .operator_gang = JoinMpiJob};
}

}  // namespace muster
