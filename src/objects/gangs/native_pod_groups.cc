// Kubernetes' own gangs: the Workload of 1.35, the PodGroup of 1.36 and later, and the CompositePodGroup of 1.37.

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/composites.h"
#include "objects/gangs/group_fields.h"

namespace muster {
namespace {

constexpr std::string_view kNativePodGroup = "scheduling.k8s.io/PodGroup";
constexpr std::string_view kNativeWorkload = "scheduling.k8s.io/Workload";

// The `basic` policy has no minimum.
int ReadMinCount(const Json& policy) {
  return policy["gang"] ? *ReadCount(Required(policy["gang"], "minCount"), 1) : 0;
}

// A word in 1.36, and a mapping since.
bool ReadDisruptedWhole(const Json& mode) {
  if (mode.type() == Json::Type::kObject) return static_cast<bool>(mode["all"]);
  return ReadChoice(mode, false, {{"Pod", false}, {"PodGroup", true}});
}

// What a PodGroup and a CompositePodGroup share.
Group StartNativeGroup(std::string_view kind, const Json& object) {
  const Json spec = object["spec"];
  Group group = StartGroup(kind, object);
  group.priority_class = spec["priorityClassName"].String();
  group.evicted_whole = ReadDisruptedWhole(spec["disruptionMode"]);
  const std::vector<Json> levels = spec["schedulingConstraints"]["topology"].Items();
  if (levels.size() > 1) levels[1].Fail("Muster honours one topology key for a PodGroup");
  if (!levels.empty()) group.wishes.topology.required_level = Required(levels[0], "key").String();
  group.links.defines_gang = static_cast<bool>(spec["schedulingPolicy"]["gang"]);
  const std::string parent(spec["parentCompositePodGroupName"].String());
  if (!parent.empty()) group.links.parent = {std::string(kCompositePodGroup), group.ref.ns, parent};
  return group;
}

Group ReadNativePodGroup(const Json& object) {
  Group group = StartNativeGroup(kNativePodGroup, object);
  group.min_members = ReadMinCount(object["spec"]["schedulingPolicy"]);
  for (const Json& claim : object["spec"]["resourceClaims"].Items()) {
    if (const Json source = claim["resourceClaimTemplateName"])
      group.claim_templates.emplace_back(Required(claim, "name").String(), source.String());
  }
  return group;
}

// Its children name it, and GangLinker puts them in its tree.
Group ReadCompositePodGroup(const Json& object) {
  Group group = StartNativeGroup(kCompositePodGroup, object);
  if (const Json gang = object["spec"]["schedulingPolicy"]["gang"])
    group.min_children = *ReadCount(Required(gang, "minGroupCount"), 1);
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
                    Readable<ReadCompositePodGroup>({.group = kGroup,
                                                     .versions = {"v1alpha3"},
                                                     .name = "CompositePodGroup",
                                                     .plural = "compositepodgroups"}),
                    // In later versions a Workload only holds templates for PodGroups.
                    Readable<ReadNativeWorkload>(
                        {.group = kGroup, .versions = {"v1alpha1"}, .name = "Workload", .plural = "workloads"})},
          .declared_gang = JoinNativeGroup,
          .linked_kind = kNativePodGroup};
}

}  // namespace muster
