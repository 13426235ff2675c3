// Volcano's own Job. In a cluster its controller also makes a PodGroup; expanded pods have none, and join the Job.

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/gangs/volcano_fields.h"
#include "objects/wishes.h"
#include "objects/workloads/pod_maker.h"

namespace muster {
namespace {

constexpr std::string_view kVolcanoJob = "batch.volcano.sh/Job";
constexpr std::string_view kVolcanoJobKey = "volcano.sh/job-name";
constexpr std::string_view kVolcanoPartitionLabel = "volcano.sh/partition-id";

struct VolcanoTask {
  Json entry;
  std::string name;
  int replicas = 0;
  int minimum = 0;
  std::optional<int> partition_size;
  PodMaker maker;
};

std::vector<VolcanoTask> ReadVolcanoTasks(const Json& object) {
  const Json spec = object["spec"];
  std::vector<VolcanoTask> tasks;
  for (const Json& entry : Required(spec, "tasks").Items()) {
    VolcanoTask task{.entry = entry,
                     .name = std::string(entry["name"].String(fmt::format("default{}", tasks.size()))),
                     .replicas = ReadCount(entry["replicas"]).value_or(0),
                     .partition_size = ReadCount(entry["partitionPolicy"]["partitionSize"], 1),
                     .maker = PodMaker(object, entry)};
    const int64_t partitions = ReadCount(entry["partitionPolicy"]["minPartitions"]).value_or(0);
    const int of_partitions = ClampMembers(partitions * task.partition_size.value_or(0));
    task.minimum = ReadCount(entry["minAvailable"]).value_or(of_partitions > 0 ? of_partitions : task.replicas);
    task.maker.LabelAndAnnotate(kVolcanoJobKey, task.maker.workload_name())
        .LabelAndAnnotate(kVolcanoTaskKey, task.name);
    if (spec["queue"]) task.maker.LabelAndAnnotate("volcano.sh/queue-name", spec["queue"].String());
    const Json pod_spec = entry["template"]["spec"];
    if (!pod_spec["schedulerName"])
      task.maker.SetText({"spec", "schedulerName"}, spec["schedulerName"].String("volcano"));
    if (!pod_spec["priorityClassName"])
      task.maker.Merge({"spec", "priorityClassName"}, spec["priorityClassName"].Dump());
    tasks.push_back(std::move(task));
  }
  return tasks;
}

bool ComesLate(const VolcanoTask& task) { return !task.entry["dependsOn"]["name"].Items().empty(); }

SubgroupPolicy ReadPartitions(const VolcanoTask& task) {
  const Json policy = task.entry["partitionPolicy"];
  const std::string key(kVolcanoPartitionLabel);
  // A late task's one template is in no partition, so only the task's minimum can speak for the pods that are to come.
  SubgroupPolicy partitions{.name = task.name,
                            .selector = WithLabel(kVolcanoTaskKey, task.name),
                            .match_label_keys = {key},
                            .size = *task.partition_size,
                            .min_subgroups = ComesLate(task) ? 0 : ReadCount(policy["minPartitions"]).value_or(0),
                            .topology = ReadNetworkTopology(policy["networkTopology"])};
  partitions.selector.requirements.push_back({.key = key, .op = Requirement::Op::kExists});
  return partitions;
}

Group ReadVolcanoJob(const Json& object) {
  Group group = StartVolcanoGroup(kVolcanoJob, object);
  for (const VolcanoTask& task : ReadVolcanoTasks(object)) {
    Role& role = group.roles.emplace_back(Role{task.name, task.minimum});
    if (ComesLate(task)) role.late_template = task.maker.Foresee(task.name);
    group.lifecycle.size = ClampMembers(int64_t{group.lifecycle.size} + task.replicas);
    if (task.partition_size) group.subgroups.push_back(ReadPartitions(task));
  }
  const int of_tasks = SumOfMinimums(group.roles);
  const int stated = ReadCount(object["spec"]["minAvailable"]).value_or(0);
  group.min_members = stated == 0 ? of_tasks : stated;
  if (of_tasks > group.min_members) group.roles.clear();  // As Volcano does.
  return group;
}

std::string VolcanoPodName(const VolcanoTask& task, int index) {
  return fmt::format("{}-{}-{}", task.maker.workload_name(), task.name, index);
}

std::vector<ExpandedPod> ExpandVolcanoJob(const Json& object) {
  const std::vector<VolcanoTask> tasks = ReadVolcanoTasks(object);
  Expansion pods;
  for (const VolcanoTask& task : tasks) {
    std::vector<std::string> after;
    for (const Json& name : task.entry["dependsOn"]["name"].Items()) {
      const auto other = std::ranges::find(tasks, name.String(), &VolcanoTask::name);
      if (other == tasks.end() || other->name == task.name) name.Fail("must name another task of this job");
      Expansion().Expect(other->replicas, other->entry["replicas"]);
      for (int i = 0; i < std::min(other->minimum, other->replicas); ++i) after.push_back(VolcanoPodName(*other, i));
    }
    pods.Expect(task.replicas, task.entry["replicas"]);
    Expansion::ExpectWaits(task.replicas, after, task.entry);
    for (int i = 0; i < task.replicas; ++i) {
      PodMaker maker = task.maker;
      maker.LabelAndAnnotate("volcano.sh/task-index", fmt::to_string(i));
      if (task.partition_size) maker.Label(kVolcanoPartitionLabel, fmt::to_string(i / *task.partition_size));
      pods.Add(maker, VolcanoPodName(task, i), after);
    }
  }
  return std::move(pods).Finish();
}

std::optional<Membership> JoinVolcanoJob(const PodKeys& pod) {
  const Json name = pod.labels[kVolcanoJobKey];
  if (!name) return std::nullopt;
  Membership membership = pod.MemberOf(kVolcanoJob, name);
  membership.role = ReadText(pod.Either(kVolcanoTaskKey));
  membership.index = ReadIndex(pod.Either("volcano.sh/task-index"));
  membership.essential = IsLeadingRole(membership.role) && membership.index == 0;
  return membership;
}

}  // namespace

Api VolcanoJobsApi() {
  return {.kinds = {Readable<ReadVolcanoJob>({.group = "batch.volcano.sh",
                                              .versions = {"v1alpha1"},
                                              .name = "Job",
                                              .plural = "jobs",
                                              .expand = ExpandVolcanoJob})},
          .operator_gang = JoinVolcanoJob};
}

}  // namespace muster
