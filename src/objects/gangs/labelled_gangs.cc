// Gangs that their pods declare, with no object of their own.

#include <optional>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"

namespace muster {
namespace {

std::optional<Membership> JoinLabelledGang(const PodKeys& pod) {
  const Json name = FirstOf(pod.labels["muster.dev/gang"], pod.annotations["muster.dev/gang"]);
  if (!name) return std::nullopt;
  Membership membership = pod.MemberOf("muster.dev/gang", name);
  membership.declared_by_pods = true;
  membership.min_members = ReadCountText(pod.Either("muster.dev/min-members"), 1);
  membership.index = ReadOrdinal(pod);
  return membership;
}

}  // namespace

Api LabelledGangsApi() { return {.declared_gang = JoinLabelledGang}; }

}  // namespace muster
