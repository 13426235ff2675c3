// The PodGroup of scheduler-plugins, and Koordinator's copy of it under the older group.

#include <optional>
#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/gangs/koordinator_gangs.h"

namespace muster {
namespace {

constexpr std::string_view kPluginsPodGroup = "scheduling.x-k8s.io/PodGroup";
constexpr std::string_view kKoordinatorPodGroup = "scheduling.sigs.k8s.io/PodGroup";

Group ReadSigsPodGroup(std::string_view kind, const Json& object) {
  const Json spec = object["spec"];
  Group group = StartGroup(kind, object);
  group.min_members = ReadCount(spec["minMember"]).value_or(0);
  group.min_resources = ReadMinResources(spec["minResources"]);
  group.timeout = ReadSeconds(spec["scheduleTimeoutSeconds"]);
  return group;
}

Group ReadPluginsPodGroup(const Json& object) { return ReadSigsPodGroup(kPluginsPodGroup, object); }

Group ReadKoordinatorPodGroup(const Json& object) {
  Group group = ReadSigsPodGroup(kKoordinatorPodGroup, object);
  group.links.gang_group = ReadGangGroup(Metadata(object["metadata"]), group.ref.ns, group.ref.name);
  return group;
}

GroupPhase SigsPhase(std::string_view phase) {
  if (phase == "Scheduling" || phase == "PreScheduling") return GroupPhase::kAdmitted;
  if (phase == "Running" || phase == "Scheduled") return GroupPhase::kRunning;
  if (phase == "Finished") return GroupPhase::kSucceeded;
  return phase == "Failed" ? GroupPhase::kFailed : GroupPhase::kPending;
}

void ReadSigsStatus(const Json& status, Group& group) {
  group.status.emplace(ReadPodCounts(status)).phase = SigsPhase(status["phase"].String());
}

std::optional<Membership> JoinSigsPodGroup(const PodKeys& pod) {
  const Json plugins = pod.labels["scheduling.x-k8s.io/pod-group"];
  if (!ReadText(plugins).empty()) return pod.MemberOf(kPluginsPodGroup, plugins);
  const Json koordinator = pod.labels["pod-group.scheduling.sigs.k8s.io"];
  if (!ReadText(koordinator).empty()) return pod.MemberOf(kKoordinatorPodGroup, koordinator);
  return std::nullopt;
}

}  // namespace

Api SigsPodGroupsApi() {
  return {.kinds = {PodGroupKind<ReadPluginsPodGroup, ReadSigsStatus>("scheduling.x-k8s.io", {"v1alpha1"}),
                    PodGroupKind<ReadKoordinatorPodGroup, ReadSigsStatus>("scheduling.sigs.k8s.io", {"v1alpha1"})},
          .declared_gang = JoinSigsPodGroup,
          .linked_kind = kKoordinatorPodGroup};
}

}  // namespace muster
