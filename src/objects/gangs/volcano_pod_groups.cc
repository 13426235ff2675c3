#include <optional>
#include <string>
#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/gangs/volcano_fields.h"
#include "objects/selectors.h"
#include "objects/wishes.h"

namespace muster {
namespace {

constexpr std::string_view kVolcanoPodGroup = "scheduling.volcano.sh/PodGroup";

SubgroupPolicy ReadVolcanoSubgroup(const Json& policy) {
  return {.name = std::string(policy["name"].String()),
          .selector = ReadLabelSelector(policy["labelSelector"]).value_or(LabelSelector{}),
          .match_label_keys = policy["matchLabelKeys"].Strings(),
          .size = ReadCount(policy["subGroupSize"], 1).value_or(1),
          .min_subgroups = ReadCount(policy["minSubGroups"]).value_or(0),
          .topology = ReadNetworkTopology(policy["networkTopology"])};
}

Group ReadVolcanoPodGroup(const Json& object) {
  const Json spec = object["spec"];
  Group group = StartVolcanoGroup(kVolcanoPodGroup, object);
  group.min_members = ReadCount(spec["minMember"]).value_or(0);
  group.min_resources = ReadMinResources(spec["minResources"]);
  for (const auto& [name, minimum] : spec["minTaskMember"].Fields()) {
    group.roles.push_back({.name = std::string(name), .min_members = ReadCount(minimum).value_or(0)});
  }
  if (SumOfMinimums(group.roles) > group.min_members) group.roles.clear();  // As Volcano does.
  for (const Json& policy : spec["subGroupPolicy"].Items()) group.subgroups.push_back(ReadVolcanoSubgroup(policy));
  return group;
}

GroupPhase VolcanoPhase(std::string_view phase) {
  if (phase == "Inqueue") return GroupPhase::kAdmitted;
  if (phase == "Running" || phase == "Unknown") return GroupPhase::kRunning;
  return phase == "Completed" ? GroupPhase::kSucceeded : GroupPhase::kPending;
}

void ReadVolcanoStatus(const Json& status, Group& group) {
  group.admitted_by = "volcano";
  GroupStatus& result = group.status.emplace(ReadPodCounts(status));
  result.phase = VolcanoPhase(status["phase"].String());

  result.has_run = result.phase >= GroupPhase::kRunning || FindCondition(status, "Scheduled");
  // Volcano leaves both conditions true. The newer one is the truth.
  const auto true_since = [](const Json& condition) -> std::optional<Time> {
    if (condition["status"].String() != "True") return std::nullopt;
    return ReadTime(condition["lastTransitionTime"]).value_or(Time{});
  };
  const Json unschedulable = FindCondition(status, "Unschedulable");
  if (true_since(unschedulable) <= true_since(FindCondition(status, "Scheduled"))) return;
  result.waiting_message = unschedulable["message"].String();
  const std::string_view reason = unschedulable["reason"].String();
  result.lacks_members = reason == "NotEnoughTasks" || reason == "NotEnoughPodsOfTask";
}

std::optional<Membership> JoinVolcanoPodGroup(const PodKeys& pod) {
  const Json name = pod.annotations["scheduling.k8s.io/group-name"];
  if (ReadText(name).empty()) return std::nullopt;
  Membership membership = pod.MemberOf(kVolcanoPodGroup, name);
  membership.role = ReadText(pod.Either(kVolcanoTaskKey));
  return membership;
}

}  // namespace

Api VolcanoPodGroupsApi() {
  return {.kinds = {PodGroupKind<ReadVolcanoPodGroup, ReadVolcanoStatus>("scheduling.volcano.sh", {"v1beta1"})},
          .declared_gang = JoinVolcanoPodGroup};
}

}  // namespace muster
