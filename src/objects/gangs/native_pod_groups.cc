// Kubernetes' own gangs: the Workload of 1.35, and the PodGroup of 1.36 and later.

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"

namespace muster {
namespace {

constexpr std::string_view kNativePodGroup = "scheduling.k8s.io/PodGroup";
constexpr std::string_view kNativeWorkload = "scheduling.k8s.io/Workload";

// The `basic` policy has no minimum.
int ReadMinCount(const Json& policy) {
  return policy["gang"] ? *ReadCount(Required(policy["gang"], "minCount"), 1) : 0;
}

Group ReadNativePodGroup(const Json& object) {
  const Json spec = object["spec"];
  Group group = StartGroup(kNativePodGroup, object);
  group.min_members = ReadMinCount(spec["schedulingPolicy"]);
  group.priority_class = spec["priorityClassName"].String();
  const std::vector<Json> levels = spec["schedulingConstraints"]["topology"].Items();
  if (levels.size() > 1) levels[1].Fail("Muster honours one topology key for a PodGroup");
  if (!levels.empty()) group.wishes.topology.required_level = Required(levels[0], "key").String();
  return group;
}

// The status has no phase, and its condition was renamed in 1.37.
void ReadNativeStatus(const Json& status, Group& group) {
  GroupStatus& result = group.status.emplace();
  const Json scheduled =
      FirstOf(FindCondition(status, "PodGroupInitiallyScheduled"), FindCondition(status, "PodGroupScheduled"));
  if (scheduled["status"].String() == "True") {
    result.phase = GroupPhase::kRunning;
  } else {
    result.waiting_message = scheduled["message"].String();
  }
}

// Each entry of `podGroups` is a role whose pods form gangs of their own, one for each replica key.
Group ReadNativeWorkload(const Json& object) {
  Group group = StartGroup(kNativeWorkload, object);
  const std::vector<Json> entries = object["spec"]["podGroups"].Items();
  if (entries.size() == 1) {
    group.min_members = ReadMinCount(entries[0]["policy"]);
    return group;
  }
  for (const Json& entry : entries) {
    group.stages.push_back(
        {{.name = std::string(Required(entry, "name").String()), .min_members = ReadMinCount(entry["policy"])}});
  }
  return group;
}

std::optional<Membership> JoinNativeGroup(const PodKeys& pod) {
  if (const Json name = pod.spec["schedulingGroup"]["podGroupName"]) return pod.MemberOf(kNativePodGroup, name);
  const Json ref = pod.spec["workloadRef"];
  if (!ref) return std::nullopt;
  Membership membership = pod.MemberOf(kNativeWorkload, ref["name"]);
  membership.role = Required(ref, "podGroup").String();
  const std::string_view replica = ref["podGroupReplicaKey"].String();
  membership.instance = replica.empty() ? membership.role : fmt::format("{}/{}", membership.role, replica);
  return membership;
}

}  // namespace

Api NativePodGroupsApi() {
  constexpr std::string_view kGroup = "scheduling.k8s.io";
  return {.kinds = {PodGroupKind<ReadNativePodGroup, ReadNativeStatus>(kGroup, {"v1beta1", "v1alpha3", "v1alpha2"}),
                    // In later versions a Workload only holds templates for PodGroups.
                    Readable<ReadNativeWorkload>(
                        {.group = kGroup, .versions = {"v1alpha1"}, .name = "Workload", .plural = "workloads"})},
          .declared_gang = JoinNativeGroup};
}

}  // namespace muster
