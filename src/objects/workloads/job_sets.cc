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
#include "objects/workloads/lifecycle.h"
#include "objects/workloads/pod_maker.h"

namespace muster {
namespace {

constexpr std::string_view kJobSet = "jobset.x-k8s.io/JobSet";
constexpr std::string_view kJobSetNameKey = "jobset.sigs.k8s.io/jobset-name";
constexpr std::string_view kJobSetRoleKey = "jobset.sigs.k8s.io/replicatedjob-name";
constexpr std::string_view kJobIndexKey = "jobset.sigs.k8s.io/job-index";
constexpr std::string_view kJobKey = "jobset.sigs.k8s.io/job-key";
constexpr std::string_view kJobSetExclusiveKey = "alpha.jobset.sigs.k8s.io/exclusive-topology";
constexpr std::string_view kJobSetSelectorKey = "alpha.jobset.sigs.k8s.io/node-selector";

struct ReplicatedJob {
  Json entry;
  std::string name;
  int jobs = 0;
  int pods_each = 0;
  // Set when each Job takes a domain of this label for itself. Its other pods then follow the binding of its first.
  std::string_view exclusive_topology;
  PodMaker maker;
  // Indexes of earlier entries that must be ready, or complete, before this one is created.
  std::vector<size_t> after_ready;
  std::vector<size_t> after_complete;
  int stage = 0;      // Completions that come before it, one after another.
  bool late = false;  // It follows the readiness of another in its stage.

  int pods() const { return ClampMembers(int64_t{jobs} * pods_each); }
  // Whether a completion is the last thing that it waits for.
  bool awaits_completion() const { return !late && !after_complete.empty(); }
};

void ReadDependencies(const std::vector<ReplicatedJob>& earlier, bool in_order, ReplicatedJob& job) {
  if (in_order && !earlier.empty()) job.after_ready.push_back(earlier.size() - 1);
  for (const Json& dependency : job.entry["dependsOn"].Items()) {
    const auto found = std::ranges::find(earlier, dependency["name"].String(), &ReplicatedJob::name);
    if (found == earlier.end()) dependency["name"].Fail("must name an earlier entry of replicatedJobs");
    const bool complete = ReadChoice(dependency["status"], false, {{"Ready", false}, {"Complete", true}});
    (complete ? job.after_complete : job.after_ready).push_back(found - earlier.begin());
  }
  for (const size_t i : job.after_complete) job.stage = std::max(job.stage, earlier[i].stage + 1);
  for (const size_t i : job.after_ready) job.stage = std::max(job.stage, earlier[i].stage);
  job.late = std::ranges::any_of(job.after_ready, [&](size_t i) { return earlier[i].stage == job.stage; });
}

std::string_view ReadExclusiveTopology(const Json& object, const Json& entry) {
  const auto annotation = [&](std::string_view key) {
    return FirstOf(entry["template"]["metadata"]["annotations"][key], object["metadata"]["annotations"][key]);
  };
  // With this annotation the nodes are labelled beforehand, and no pod waits for another.
  return annotation(kJobSetSelectorKey) ? "" : ReadText(annotation(kJobSetExclusiveKey));
}

std::vector<ReplicatedJob> ReadReplicatedJobs(const Json& object) {
  const Json order = object["spec"]["startupPolicy"]["startupPolicyOrder"];
  const bool in_order = ReadChoice(order, false, {{"AnyOrder", false}, {"InOrder", true}});
  std::vector<ReplicatedJob> jobs;
  for (const Json& entry : Required(object["spec"], "replicatedJobs").Items()) {
    ReplicatedJob job{.entry = entry,
                      .name = std::string(Required(entry, "name").String()),
                      .jobs = ReadCount(entry["replicas"]).value_or(1),
                      .pods_each = PodsOfJob(entry["template"]["spec"]),
                      .exclusive_topology = ReadExclusiveTopology(object, entry),
                      .maker = PodMaker(object, entry["template"]["spec"])};
    if (std::ranges::find(jobs, job.name, &ReplicatedJob::name) != jobs.end())
      entry["name"].Fail("the name is used twice");
    job.maker.LabelAndAnnotate(kJobSetNameKey, job.maker.workload_name()).LabelAndAnnotate(kJobSetRoleKey, job.name);
    job.maker.LabelAndAnnotate("jobset.sigs.k8s.io/replicatedjob-replicas", fmt::to_string(job.jobs));
    ReadDependencies(jobs, in_order, job);
    jobs.push_back(std::move(job));
  }
  return jobs;
}

// Under exclusive topology each Job has two roles: its first pod, and the others, which come once that one is bound.
std::string ExclusiveJobRole(std::string_view name, std::string_view job_index, bool first) {
  return fmt::format("{}/{}{}", name, job_index, first ? "/first" : "");
}

void AddExclusiveRoles(const ReplicatedJob& job, std::vector<Role>& roles) {
  constexpr int kMostExclusiveJobs = 10'000;
  if (job.jobs > kMostExclusiveJobs)
    job.entry["replicas"].Fail(fmt::format("Muster reads at most {} under exclusive topology", kMostExclusiveJobs));
  const Pod common = job.maker.Foresee(job.name);
  for (int i = 0; i < job.jobs; ++i) {
    const std::string index = fmt::to_string(i);
    const Pod pod = Relabelled(common, kJobIndexKey, index);
    roles.push_back({ExclusiveJobRole(job.name, index, true), 1, job.late ? std::optional(pod) : std::nullopt});
    if (job.pods_each > 1) roles.push_back({ExclusiveJobRole(job.name, index, false), job.pods_each - 1, pod});
  }
}

// Where Jobs run in stages, only their roles can say which are needed now.
SubgroupPolicy ExclusiveJobs(const ReplicatedJob& job, bool staged) {
  return {.name = job.name,
          .selector = WithLabel(kJobSetRoleKey, job.name),
          .match_label_keys = {std::string(kJobIndexKey)},
          .size = job.pods_each,
          .min_subgroups = staged ? 0 : job.jobs,
          .topology = {.required_level = std::string(job.exclusive_topology)},
          .exclusive = true};
}

void DescribeLifecycle(const Json& object, const std::vector<ReplicatedJob>& jobs, Group& group) {
  AllowSuspension(group);
  Lifecycle& lifecycle = group.lifecycle;
  lifecycle.useless_in_part = true;
  const bool restarts = ReadCount(object["spec"]["failurePolicy"]["maxRestarts"]).value_or(0) >
                        ReadCount(object["status"]["restartsCountTowardsMax"]).value_or(0);
  for (const ReplicatedJob& job : jobs) {
    lifecycle.size = ClampMembers(int64_t{lifecycle.size} + job.pods());
    const std::optional<int> left = restarts ? std::nullopt : FailuresLeftOfJob(job.entry["template"]["spec"], {});
    if (left) lifecycle.failures_left = std::min(*left, lifecycle.failures_left.value_or(*left));
  }
}

Group ReadJobSet(const Json& object) {
  Group group = StartGroup(kJobSet, object);
  const std::vector<ReplicatedJob> jobs = ReadReplicatedJobs(object);
  const bool staged = std::ranges::any_of(jobs, [](const ReplicatedJob& job) { return job.stage > 0; });
  DescribeLifecycle(object, jobs, group);
  std::vector<std::vector<Role>> stages(jobs.size());
  for (const ReplicatedJob& job : jobs) {
    if (job.pods() == 0) continue;
    if (!job.exclusive_topology.empty()) {
      AddExclusiveRoles(job, stages[job.stage]);
      group.subgroups.push_back(ExclusiveJobs(job, staged));
      continue;
    }
    Role& role = stages[job.stage].emplace_back(Role{job.name, job.pods()});
    if (job.late) role.late_template = job.maker.Foresee(job.name);
  }
  std::erase_if(stages, [](const std::vector<Role>& stage) { return stage.empty(); });
  if (stages.size() == 1) {
    group.roles = std::move(stages[0]);
    group.min_members = SumOfMinimums(group.roles);
  } else {
    group.stages = std::move(stages);
  }
  return group;
}

// Adds the pods of one Job to `pods`, and their names to `names`.
void ExpandChildJob(const ReplicatedJob& job, int index, const std::vector<std::string>& after, Expansion& pods,
                    std::vector<std::string>& names) {
  using enum ExpandedPod::Awaits;
  const std::string job_name = fmt::format("{}-{}-{}", job.maker.workload_name(), job.name, index);
  const std::string key = StableHash(job_name);
  PodMaker base = job.maker;
  base.OwnedBy("batch/v1", "Job", job_name).LabelAndAnnotate(kJobIndexKey, fmt::to_string(index));
  base.LabelAndAnnotate(kJobKey, key);
  const bool exclusive = !job.exclusive_topology.empty();
  if (exclusive) base.Annotate(kJobSetExclusiveKey, job.exclusive_topology);
  const bool indexed = exclusive || job.entry["template"]["spec"]["completionMode"].String() != "NonIndexed";
  for (int i = 0; i < job.pods_each; ++i) {
    PodMaker maker = AsJobPod(base, job_name, i, indexed);
    std::string name = fmt::format("{}-{}", job_name, i);
    if (exclusive && i > 0) {
      // The webhook gives a node selector for the first pod's domain, which is not known yet.
      maker.KeepWith(kJobKey, key, job.exclusive_topology);
      names.push_back(pods.Add(maker, std::move(name), {job_name + "-0"}, kBound));
      continue;
    }
    if (exclusive) maker.KeepExclusive(kJobKey, key, job.exclusive_topology);
    names.push_back(pods.Add(maker, std::move(name), after, job.awaits_completion() ? kSucceeded : kReady));
  }
}

std::vector<ExpandedPod> ExpandJobSet(const Json& object) {
  const std::vector<ReplicatedJob> jobs = ReadReplicatedJobs(object);
  Expansion pods;
  std::vector<std::vector<std::string>> names;
  for (const ReplicatedJob& job : jobs) {
    pods.Expect(job.pods(), job.entry);
    std::vector<std::string> after;
    for (const size_t i : job.awaits_completion() ? job.after_complete : job.after_ready) {
      after.insert(after.end(), names[i].begin(), names[i].end());
    }
    Expansion::ExpectWaits(job.pods(), after, job.entry);
    names.emplace_back();
    for (int i = 0; job.pods_each > 0 && i < job.jobs; ++i) ExpandChildJob(job, i, after, pods, names.back());
  }
  return std::move(pods).Finish(object["spec"]["suspend"].Bool());
}

std::optional<Membership> JoinJobSet(const PodKeys& pod) {
  const Json name = pod.labels[kJobSetNameKey];
  if (!name) return std::nullopt;
  Membership membership = pod.MemberOf(kJobSet, name);
  membership.role = ReadText(pod.labels[kJobSetRoleKey]);
  membership.index = ReadOrdinal(pod);
  membership.essential = IsLeadingRole(membership.role) && membership.index == 0;
  if (pod.annotations[kJobSetExclusiveKey] && !pod.annotations[kJobSetSelectorKey]) {
    membership.role = ExclusiveJobRole(membership.role, ReadText(pod.labels[kJobIndexKey]), membership.index == 0);
  }
  return membership;
}

}  // namespace

Api JobSetsApi() {
  return {.kinds = {Readable<ReadJobSet>({.group = "jobset.x-k8s.io",
                                          .versions = {"v1alpha2"},
                                          .name = "JobSet",
                                          .plural = "jobsets",
                                          .expand = ExpandJobSet})},
          .operator_gang = JoinJobSet};
}

}  // namespace muster
