// What Kueue admits as a unit. It gives quota to all of the pods at once, but leaves each to be bound by itself.

#include <optional>
#include <utility>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/workloads/plain_workloads.h"

namespace muster {
namespace {

// The owner knows the size, and whether its pods come one at a time.
Membership JoinAdmittedOwner(const PodKeys& pod, ObjectRef owner) {
  return {.group = std::move(owner),
          .role = std::string(kReplicaRole),
          .index = ReadOrdinal(pod),
          .declared_by_pods = true};
}

std::optional<Membership> JoinKueueGang(const PodKeys& pod) {
  const Json name = pod.Either("kueue.x-k8s.io/pod-group-name");
  if (!name && !pod.labels["kueue.x-k8s.io/podset"]) return std::nullopt;
  ObjectRef owner = ReadController(pod.metadata, pod.ns);
  if (owner.kind == (name ? "apps/StatefulSet" : "batch/Job")) return JoinAdmittedOwner(pod, std::move(owner));
  // Under fast admission the first pod may run before the others exist, and may be what creates them.
  if (!name || ReadText(pod.annotations["kueue.x-k8s.io/pod-group-fast-admission"]) == "true") return std::nullopt;
  Membership membership = pod.MemberOf("kueue.x-k8s.io/pod-group", name);
  membership.declared_by_pods = true;
  membership.min_members = ReadCountText(pod.annotations["kueue.x-k8s.io/pod-group-total-count"], 1);
  membership.index = ReadIndex(pod.labels["kueue.x-k8s.io/pod-group-pod-index"]);
  return membership;
}

}  // namespace

Api KueueGangsApi() { return {.operator_gang = JoinKueueGang}; }

}  // namespace muster
