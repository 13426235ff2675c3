#include "objects/api.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace muster {
namespace {

enum class Linked : uint8_t { kJoin, kSkip };

std::optional<Membership> FirstToJoin(Api::Join Api::* way, const PodKeys& pod, Linked linked) {
  for (const Api& api : AllApis()) {
    if (api.*way == nullptr) continue;
    std::optional<Membership> membership = (api.*way)(pod);
    if (!membership) continue;
    if (linked == Linked::kJoin || api.linked_kind.empty() || membership->group.kind != api.linked_kind)
      return membership;
  }
  return std::nullopt;
}

std::optional<Membership> JoinGang(const PodKeys& pod, Linked linked) {
  std::optional<Membership> declared = FirstToJoin(&Api::declared_gang, pod, linked);
  std::optional<Membership> operated = FirstToJoin(&Api::operator_gang, pod, declared ? Linked::kSkip : linked);
  if (!operated) return declared;
  if (!declared) return operated->group.empty() ? std::nullopt : std::move(operated);
  declared->essential = operated->essential;
  if (operated->index) declared->index = operated->index;
  // A gang of gangs has roles of its own, and no one workload describes it.
  if (!declared->role_minimums.empty()) return declared;
  declared->workload = std::move(operated->group);
  if (declared->role.empty()) declared->role = std::move(operated->role);
  declared->final_size = operated->final_size;
  declared->spawns_members = operated->spawns_members;
  return declared;
}

}  // namespace

Membership PodKeys::MemberOf(std::string_view kind, const Json& name) const {
  if (ReadText(name).empty()) name.Fail("the pod's gang or workload has no name");
  return {.group = {.kind = std::string(kind), .ns = std::string(ns), .name = std::string(name.String())}};
}

std::span<const Api> AllApis() {
#define MUSTER_MAKE_API(name) name##Api(),
  static const std::vector<Api> apis = {MUSTER_APIS(MUSTER_MAKE_API)};
#undef MUSTER_MAKE_API
  return apis;
}

std::optional<Membership> ReadMembership(const PodKeys& pod) { return JoinGang(pod, Linked::kJoin); }

std::shared_ptr<const ObjectRef> ReadJobOfPod(const PodKeys& pod, const std::optional<Membership>& membership) {
  const std::optional<Membership> operated =
      membership ? FirstToJoin(&Api::operator_gang, pod, Linked::kSkip) : std::nullopt;
  if (operated && FindKind(operated->group.kind) != nullptr) return std::make_shared<const ObjectRef>(operated->group);

  constexpr std::array<std::string_view, 4> kKeepers = {"apps/ReplicaSet", "apps/DaemonSet", "ReplicationController",
                                                        "Node"};
  ObjectRef controller = ReadController(pod.metadata, pod.ns);
  if (controller.empty() || std::ranges::count(kKeepers, controller.kind) > 0) return nullptr;
  return std::make_shared<const ObjectRef>(std::move(controller));
}

std::shared_ptr<const PodLinks> ReadPodLinks(const PodKeys& pod, const std::optional<Membership>& membership) {
  const bool linked = membership && std::ranges::count(AllApis(), membership->group.kind, &Api::linked_kind) > 0;
  PodLinks links;
  if (linked) links.fallback = JoinGang(pod, Linked::kSkip);

  ObjectRef owner = ReadController(pod.metadata, pod.ns);
  const std::optional<Membership>& own = linked ? links.fallback : membership;
  // An operator's own Jobs and StatefulSets say nothing that its workload does not.
  const auto is_plain = [](const ObjectRef& ref) { return ref.kind == "batch/Job" || ref.kind == "apps/StatefulSet"; };
  const bool operated =
      own && (own->workload.empty() ? !own->role.empty() && !is_plain(own->group) : !is_plain(own->workload));
  if (is_plain(owner) && !operated) {
    links.owner = std::move(owner);
    links.min_members = ReadCountText(pod.Either("muster.dev/min-members"), 1);
  }
  return linked || !links.owner.empty() ? std::make_shared<const PodLinks>(std::move(links)) : nullptr;
}

}  // namespace muster
