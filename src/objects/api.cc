#include "objects/api.h"

namespace muster {
namespace {

std::optional<Membership> FirstToJoin(Api::Join Api::* way, const PodKeys& pod) {
  for (const Api& api : AllApis()) {
    if (api.*way == nullptr) continue;
    if (std::optional<Membership> membership = (api.*way)(pod)) return membership;
  }
  return std::nullopt;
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

std::optional<Membership> ReadMembership(const PodKeys& pod) {
  std::optional<Membership> declared = FirstToJoin(&Api::declared_gang, pod);
  std::optional<Membership> operated = FirstToJoin(&Api::operator_gang, pod);
  if (!operated) return declared;
  if (!declared) return operated->group.empty() ? std::nullopt : std::move(operated);
  declared->workload = std::move(operated->group);
  if (declared->role.empty()) declared->role = std::move(operated->role);
  declared->final_size = operated->final_size;
  declared->spawns_members = operated->spawns_members;
  return declared;
}

}  // namespace muster
