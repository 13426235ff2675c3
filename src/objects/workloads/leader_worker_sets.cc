#include "objects/workloads/leader_worker_sets.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/workloads/pod_maker.h"

namespace muster {
namespace {

constexpr std::string_view kLws = "leaderworkerset.x-k8s.io/LeaderWorkerSet";
constexpr std::string_view kLwsGroupKeyLabel = "leaderworkerset.sigs.k8s.io/group-key";
constexpr std::string_view kLwsSubgroupKeyLabel = "leaderworkerset.sigs.k8s.io/subgroup-key";
constexpr std::string_view kLwsSubgroupIndexLabel = "leaderworkerset.sigs.k8s.io/subgroup-index";
constexpr std::string_view kLwsWorkerIndexLabel = "leaderworkerset.sigs.k8s.io/worker-index";
constexpr std::string_view kLwsSizeKey = "leaderworkerset.sigs.k8s.io/size";

// What every replica of a LeaderWorkerSet is like.
struct LwsReplica {
  LwsReplica(const Json& object, const Json& spec)
      : size(ReadCount(spec["size"], 1).value_or(1)),
        subgroup_size(ReadCount(spec["subGroupPolicy"]["subGroupSize"], 1)),
        leader_excluded(ReadChoice(spec["subGroupPolicy"]["subGroupPolicyType"], false,
                                   {{"LeaderWorker", false}, {"LeaderExcluded", true}})),
        leader_ready(
            ReadChoice(object["spec"]["startupPolicy"], false, {{"LeaderCreated", false}, {"LeaderReady", true}})),
        exclusive(ReadText(object["metadata"]["annotations"][kLwsExclusiveKey])),
        subgroup_exclusive(ReadText(object["metadata"]["annotations"][kLwsSubgroupExclusiveKey])),
        leader(object, spec, spec["leaderTemplate"] ? "leaderTemplate" : "workerTemplate"),
        worker(object, spec, "workerTemplate") {
    for (PodMaker* maker : {&leader, &worker}) {
      maker->Label(kLwsNameLabel, maker->workload_name()).Annotate(kLwsSizeKey, fmt::to_string(size));
      if (!exclusive.empty()) maker->Annotate(kLwsExclusiveKey, exclusive);
      if (has_exclusive_subgroups()) maker->Annotate(kLwsSubgroupExclusiveKey, subgroup_exclusive);
    }
  }

  bool has_exclusive_subgroups() const { return subgroup_size && !subgroup_exclusive.empty(); }
  bool workers_are_late() const { return size > 1 && (leader_ready || !exclusive.empty()); }

  std::optional<int> SubgroupOf(int index) const {
    if (!subgroup_size || (index == 0 && leader_excluded)) return std::nullopt;
    const bool leader_is_extra = size % *subgroup_size != 0 || leader_excluded;
    return (leader_is_extra && index > 0 ? index - 1 : index) / *subgroup_size;
  }

  int size;
  std::optional<int> subgroup_size;
  bool leader_excluded;
  bool leader_ready;
  std::string_view exclusive;  // Node label keys.
  std::string_view subgroup_exclusive;
  PodMaker leader;
  PodMaker worker;
};

LwsReplica ReadLwsReplica(const Json& object) { return {object, Required(object["spec"], "leaderWorkerTemplate")}; }

// A late member is put in a subgroup by the labels of its role's template, so each subgroup's workers are a role.
std::string LwsSubgroupRole(std::string_view subgroup_index) { return fmt::format("worker/{}", subgroup_index); }

void AddLwsSubgroups(const LwsReplica& replica, const Json& object, Group& group) {
  Expansion().Expect(replica.size, object["spec"]["leaderWorkerTemplate"]["size"]);
  const Role all = std::move(group.roles.back());
  group.roles.pop_back();
  for (int i = 1; i < replica.size; ++i) {
    const std::string index = fmt::to_string(*replica.SubgroupOf(i));
    if (group.roles.back().name != LwsSubgroupRole(index)) {
      Role& role = group.roles.emplace_back(Role{LwsSubgroupRole(index)});
      if (all.late_template) role.late_template = Relabelled(*all.late_template, kLwsSubgroupIndexLabel, index);
    }
    ++group.roles.back().min_members;
  }
  const std::string key(kLwsSubgroupIndexLabel);
  group.subgroups.push_back(
      {.name = "subgroup",
       .selector = {{{.key = key, .op = Requirement::Op::kExists}}},
       .match_label_keys = {key},
       .size = *replica.subgroup_size,
       .min_subgroups = (replica.size - (replica.leader_excluded ? 1 : 0)) / *replica.subgroup_size,
       .topology = {.required_level = std::string(replica.subgroup_exclusive)},
       .exclusive = true});
}

Group ReadLeaderWorkerSet(const Json& object) {
  const LwsReplica replica = ReadLwsReplica(object);
  Group group = StartGroup(kLws, object);
  group.min_members = replica.size;
  group.lifecycle.size = ClampMembers(int64_t{replica.size} * ReadCount(object["spec"]["replicas"]).value_or(1));
  group.roles = {{"leader", 1}, {"worker", replica.size - 1}};
  // The operator will tie the workers to the leader's domain.
  if (!replica.exclusive.empty()) group.wishes.topology.required_level = replica.exclusive;
  if (replica.workers_are_late()) group.roles[1].late_template = replica.worker.Foresee("worker");
  if (replica.has_exclusive_subgroups()) AddLwsSubgroups(replica, object, group);
  return group;
}

// Member 0 is the leader.
PodMaker LwsMember(const LwsReplica& replica, int group_index, int index, const std::string& leader_name) {
  PodMaker maker = index == 0 ? replica.leader : replica.worker;
  const std::string group_key = StableHash(leader_name);
  maker.Label(kLwsGroupIndexLabel, fmt::to_string(group_index)).Label(kLwsWorkerIndexLabel, fmt::to_string(index));
  maker.Label(kLwsGroupKeyLabel, group_key);
  maker.OwnedBy("apps/v1", "StatefulSet", index == 0 ? maker.workload_name() : leader_name);
  if (index > 0) maker.Annotate("leaderworkerset.sigs.k8s.io/leader-name", leader_name);
  if (!replica.exclusive.empty()) {
    // A real worker has a node selector for its leader's domain, which is not known yet.
    (maker.*(index == 0 ? &PodMaker::KeepExclusive : &PodMaker::KeepWith))(kLwsGroupKeyLabel, group_key,
                                                                           replica.exclusive);
  }
  if (const std::optional<int> subgroup = replica.SubgroupOf(index)) {
    const std::string key = StableHash(fmt::format("{}/{}", leader_name, *subgroup));
    maker.Label(kLwsSubgroupIndexLabel, fmt::to_string(*subgroup)).Label(kLwsSubgroupKeyLabel, key);
    if (!replica.subgroup_exclusive.empty()) maker.KeepExclusive(kLwsSubgroupKeyLabel, key, replica.subgroup_exclusive);
  }
  return maker;
}

std::vector<ExpandedPod> ExpandLeaderWorkerSet(const Json& object) {
  const LwsReplica replica = ReadLwsReplica(object);
  const int groups = ReadCount(object["spec"]["replicas"]).value_or(1);
  const auto awaits = replica.leader_ready ? ExpandedPod::Awaits::kReady : ExpandedPod::Awaits::kBound;
  Expansion pods;
  pods.Expect(int64_t{groups} * replica.size, object["spec"]["replicas"]);
  for (int g = 0; g < groups; ++g) {
    const std::string leader = fmt::format("{}-{}", replica.leader.workload_name(), g);
    pods.Add(LwsMember(replica, g, 0, leader), leader);
    std::vector<std::string> after;
    if (replica.workers_are_late()) after.push_back(leader);
    for (int i = 1; i < replica.size; ++i) {
      pods.Add(LwsMember(replica, g, i, leader), fmt::format("{}-{}", leader, i), after, awaits);
    }
  }
  return std::move(pods).Finish();
}

std::optional<Membership> JoinLeaderWorkerSet(const PodKeys& pod) {
  const Json name = pod.labels[kLwsNameLabel];
  if (!name) return std::nullopt;
  Membership membership = pod.MemberOf(kLws, name);
  membership.instance = ReadText(pod.labels[kLwsGroupIndexLabel]);
  membership.role = ReadText(pod.labels[kLwsWorkerIndexLabel]) == "0" ? "leader" : "worker";
  membership.essential = membership.role == "leader";
  if (const Json subgroup = pod.labels[kLwsSubgroupIndexLabel];
      subgroup && !membership.essential && pod.annotations[kLwsSubgroupExclusiveKey])
    membership.role = LwsSubgroupRole(ReadText(subgroup));
  membership.index = ReadIndex(pod.labels[kLwsWorkerIndexLabel]);
  membership.min_members = membership.final_size = ReadCountText(pod.annotations[kLwsSizeKey], 1);
  membership.declared_by_pods = membership.final_size.has_value();
  return membership;
}

}  // namespace

Api LeaderWorkerSetsApi() {
  return {.kinds = {Readable<ReadLeaderWorkerSet>({.group = "leaderworkerset.x-k8s.io",
                                                   .versions = {"v1"},
                                                   .name = "LeaderWorkerSet",
                                                   .plural = "leaderworkersets",
                                                   .expand = ExpandLeaderWorkerSet})},
          .operator_gang = JoinLeaderWorkerSet};
}

}  // namespace muster
