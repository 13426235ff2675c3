// Gangs that their pods declare, with no object of their own.

#include <optional>

#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

std::optional<Membership> JoinLabelledGang(const PodKeys& pod) {
  const Json name = FirstOf(pod.labels["muster.dev/gang"], pod.annotations["muster.dev/gang"]);
  if (!name) return std::nullopt;
  Membership membership = pod.MemberOf("muster.dev/gang", name);
  membership.declared_by_pods = true;
  membership.min_members = ReadCountText(pod.Either("muster.dev/min-members"), 1);
  return membership;
}

std::optional<Membership> JoinKoordinatorGang(const PodKeys& pod) {
  const Json name = FirstOf(pod.labels["pod-group.scheduling.sigs.k8s.io/name"],
                            pod.annotations["gang.scheduling.koordinator.sh/name"]);
  if (ReadText(name).empty()) return std::nullopt;
  Membership membership = pod.MemberOf("koordinator.sh/gang", name);
  membership.declared_by_pods = true;
  membership.min_members = ReadCountText(FirstOf(pod.labels["pod-group.scheduling.sigs.k8s.io/min-available"],
                                                 pod.annotations["gang.scheduling.koordinator.sh/min-available"]));
  membership.timeout = ReadDuration(pod.annotations["gang.scheduling.koordinator.sh/waiting-time"]);
  if (membership.timeout == Duration{0}) membership.timeout.reset();
  return membership;
}

}  // namespace

Api LabelledGangsApi() { return {.declared_gang = JoinLabelledGang}; }

Api KoordinatorGangsApi() { return {.declared_gang = JoinKoordinatorGang}; }

}  // namespace muster
