#include <fmt/format.h>

#include <algorithm>
#include <limits>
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

constexpr std::string_view kRayCluster = "ray.io/RayCluster";
constexpr std::string_view kRayClusterLabel = "ray.io/cluster";
constexpr std::string_view kRayNodeTypeLabel = "ray.io/node-type";
constexpr std::string_view kRayGroupLabel = "ray.io/group";
constexpr std::string_view kRayReplicaLabel = "ray.io/worker-group-replica-name";
constexpr std::string_view kRayReplicaIndexLabel = "ray.io/worker-group-replica-index";
constexpr std::string_view kRayHeadGroup = "headgroup";

struct RayWorkers {
  Json entry;
  std::string name;
  int hosts = 1;    // Of each replica.
  int desired = 0;  // Pods, not replicas.
  int fewest = 0;
};

std::vector<RayWorkers> ReadRayWorkers(const Json& spec) {
  std::vector<RayWorkers> groups;
  for (const Json& entry : spec["workerGroupSpecs"].Items()) {
    if (entry["suspend"].Bool()) continue;
    const int64_t hosts = ReadCount(entry["numOfHosts"]).value_or(1);
    const int least = ReadCount(entry["minReplicas"]).value_or(0);
    const int most = ReadCount(entry["maxReplicas"], least).value_or(std::numeric_limits<int>::max());
    const int replicas = std::clamp(ReadCount(entry["replicas"]).value_or(0), least, most);
    groups.push_back({.entry = entry,
                      .name = std::string(Required(entry, "groupName").String()),
                      .hosts = static_cast<int>(hosts),
                      .desired = ClampMembers(replicas * hosts),
                      .fewest = ClampMembers((spec["enableInTreeAutoscaling"].Bool() ? least : replicas) * hosts)});
  }
  return groups;
}

// The hosts of one replica are of no use without each other. The role's minimum says how many replicas must start,
// which also holds for an older KubeRay that does not label them.
SubgroupPolicy MultiHostReplicas(const RayWorkers& workers) {
  SubgroupPolicy policy{.name = workers.name,
                        .selector = WithLabel(kRayGroupLabel, workers.name),
                        .match_label_keys = {std::string(kRayReplicaLabel)},
                        .size = workers.hosts};
  policy.selector.requirements.push_back({.key = std::string(kRayReplicaLabel), .op = Requirement::Op::kExists});
  return policy;
}

Group ReadRayCluster(const Json& object) {
  Group group = StartGroup(kRayCluster, object);
  group.priority_class = ReadText(object["metadata"]["labels"]["ray.io/priority-class-name"]);
  group.roles.push_back({std::string(kRayHeadGroup), 1});
  AllowSuspension(group);
  group.lifecycle.size = 1;
  for (const RayWorkers& workers : ReadRayWorkers(object["spec"])) {
    group.lifecycle.size = ClampMembers(int64_t{group.lifecycle.size} + workers.desired);
    group.roles.push_back({workers.name, workers.fewest});
    if (workers.hosts > 1) group.subgroups.push_back(MultiHostReplicas(workers));
  }
  group.min_members = SumOfMinimums(group.roles);
  return group;
}

PodMaker RayNode(const Json& object, const Json& group_spec, std::string_view type, std::string_view group) {
  PodMaker maker(object, group_spec);
  maker.Label(kRayClusterLabel, maker.workload_name()).Label(kRayNodeTypeLabel, type).Label(kRayGroupLabel, group);
  return maker;
}

std::vector<ExpandedPod> ExpandRayCluster(const Json& object) {
  const Json spec = object["spec"];
  const PodMaker head = RayNode(object, Required(spec, "headGroupSpec"), "head", kRayHeadGroup);
  Expansion pods;
  pods.Add(head, head.workload_name() + "-head");
  for (const RayWorkers& workers : ReadRayWorkers(spec)) {
    const PodMaker base = RayNode(object, workers.entry, "worker", workers.name);
    pods.Expect(workers.desired, workers.entry["replicas"]);
    for (int i = 0; i < workers.desired; ++i) {
      PodMaker maker = base;
      maker.Label(kRayReplicaIndexLabel, fmt::to_string(i / workers.hosts));
      if (workers.hosts > 1) maker.Label(kRayReplicaLabel, fmt::format("{}-{}", workers.name, i / workers.hosts));
      pods.Add(maker, fmt::format("{}-{}-worker-{}", maker.workload_name(), workers.name, i));
    }
  }
  return std::move(pods).Finish(spec["suspend"].Bool());
}

std::optional<Membership> JoinRayCluster(const PodKeys& pod) {
  // The pod that cleans up after a cluster has its name too, and another type.
  const std::string_view type = ReadText(pod.labels[kRayNodeTypeLabel]);
  if ((type != "head" && type != "worker") || !pod.labels[kRayClusterLabel]) return std::nullopt;
  Membership membership = pod.MemberOf(kRayCluster, pod.labels[kRayClusterLabel]);
  membership.role = type == "head" ? kRayHeadGroup : ReadText(pod.labels[kRayGroupLabel]);
  membership.essential = type == "head";
  membership.index = ReadIndex(pod.labels[kRayReplicaIndexLabel]);
  return membership;
}

}  // namespace

Api RayClustersApi() {
  return {.kinds = {Readable<ReadRayCluster>({.group = "ray.io",
                                              .versions = {"v1"},
                                              .name = "RayCluster",
                                              .plural = "rayclusters",
                                              .expand = ExpandRayCluster})},
          .operator_gang = JoinRayCluster};
}

}  // namespace muster
