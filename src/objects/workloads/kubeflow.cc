#include "objects/workloads/kubeflow.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/wishes.h"
#include "objects/workloads/lifecycle.h"

namespace muster {
namespace {

constexpr std::string_view kKubeflowJobLabel = "training.kubeflow.org/job-name";

// That of the leading role, else of the next that names one.
std::string_view TemplatePriorityClass(const std::vector<KubeflowRole>& roles) {
  for (const KubeflowRole& role : roles) {
    const std::string_view name = role.spec["template"]["spec"]["priorityClassName"].String();
    if (!name.empty()) return name;
  }
  return {};
}

}  // namespace

std::vector<KubeflowRole> ReadKubeflowRoles(const KubeflowKind& kind, const Json& job) {
  std::vector<KubeflowRole> roles;
  for (const auto& [type, spec] : Required(job["spec"], kind.specs_key).Fields()) {
    const std::string name = LowerCase(type);
    if (!kind.allows_other_roles && std::ranges::find(kind.roles, name) == kind.roles.end()) {
      spec.Fail("unknown replica type: " + ExpectedOneOf(kind.roles, type));
    }
    const int replicas = ReadCount(spec["replicas"]).value_or(name == "worker" ? kind.default_workers : 1);
    if (!spec || replicas == 0) continue;
    PodMaker maker(job, spec);
    maker.Label(kOperatorLabel, kind.operator_name).Label(kKubeflowJobLabel, maker.workload_name());
    maker.Label(kind.role_label, name);
    roles.push_back({.name = name, .replicas = replicas, .spec = spec, .maker = std::move(maker)});
  }
  std::ranges::stable_sort(roles, {},
                           [&](const KubeflowRole& role) { return std::ranges::find(kind.roles, role.name); });
  return roles;
}

Group ReadKubeflowGroup(const KubeflowKind& kind, const Json& job, std::optional<int> fewest_workers) {
  const Json run_policy = job["spec"]["runPolicy"];
  const Json policy = run_policy["schedulingPolicy"];
  const std::vector<KubeflowRole> roles = ReadKubeflowRoles(kind, job);
  Group group = StartGroup(kind.qualified_name, job);
  PreferQueueField(Metadata(job["metadata"]), policy["queue"].String(), group.wishes);
  LimitRuntime(run_policy["activeDeadlineSeconds"], group.wishes);
  group.priority_class = policy["priorityClass"].String();
  if (group.priority_class.empty()) group.priority_class = TemplatePriorityClass(roles);
  group.min_resources = ReadMinResources(policy["minResources"]);
  group.timeout = ReadSeconds(policy["scheduleTimeoutSeconds"]);

  AllowSuspension(group);
  group.lifecycle.useless_in_part = true;
  for (const KubeflowRole& role : roles) {
    group.lifecycle.size = ClampMembers(int64_t{group.lifecycle.size} + role.replicas);
    if (!kind.restart_policy.empty() && role.spec["restartPolicy"].String(kind.restart_policy) == "Never")
      group.lifecycle.failures_left = 0;
  }

  const std::optional<int> min_available = ReadCount(policy["minAvailable"]);
  for (const KubeflowRole& role : roles) {
    const bool shrinks = role.name == "worker" && fewest_workers && !min_available;
    group.roles.push_back({role.name, shrinks ? std::min(role.replicas, *fewest_workers) : role.replicas});
  }
  group.min_members = min_available.value_or(SumOfMinimums(group.roles));
  int left = group.min_members;
  for (Role& role : group.roles) {
    role.min_members = std::min(role.min_members, left);
    left -= role.min_members;
  }
  return group;
}

std::optional<Membership> JoinKubeflowJob(const KubeflowKind& kind, const PodKeys& pod) {
  if (ReadText(pod.labels[kOperatorLabel]) != kind.operator_name) return std::nullopt;
  Membership membership = pod.MemberOf(kind.qualified_name, Required(pod.labels, kKubeflowJobLabel));
  membership.role = ReadText(pod.labels[kind.role_label]);
  membership.index = ReadIndex(pod.labels[kReplicaIndexLabel]);
  // In a job with no master, the operator gives that label to worker 0, where the others meet.
  membership.essential = IsLeadingRole(membership.role) || ReadText(pod.labels[kJobRoleLabel]) == "master";
  return membership;
}

std::vector<ExpandedPod> ExpandTrainingJob(const KubeflowKind& kind, const Json& job) {
  Expansion pods;
  bool has_master = false;
  for (const KubeflowRole& role : ReadKubeflowRoles(kind, job)) {
    pods.Expect(role.replicas, role.spec["replicas"]);
    const bool can_lead = role.name == "chief" || role.name == "master" || role.name == "worker";
    for (int i = 0; i < role.replicas; ++i) {
      PodMaker maker = role.maker;
      maker.Label(kReplicaIndexLabel, fmt::to_string(i));
      if (can_lead && !std::exchange(has_master, true)) maker.Label(kJobRoleLabel, "master");
      pods.Add(maker, fmt::format("{}-{}-{}", maker.workload_name(), role.name, i));
    }
  }
  return std::move(pods).Finish(job["spec"]["runPolicy"]["suspend"].Bool());
}

}  // namespace muster
