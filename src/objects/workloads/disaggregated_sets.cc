// A DisaggregatedSet runs a LeaderWorkerSet for each role of each slice. A slice is one gang, and each replica of a
// LeaderWorkerSet a subgroup of it.

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/workloads/derived.h"
#include "objects/workloads/leader_worker_sets.h"

namespace muster {
namespace {

constexpr std::string_view kDisaggregatedSet = "disaggregatedset.x-k8s.io/DisaggregatedSet";
constexpr std::string_view kSetNameLabel = "disaggregatedset.x-k8s.io/name";
constexpr std::string_view kSetRoleLabel = "disaggregatedset.x-k8s.io/role";
constexpr std::string_view kSetSliceLabel = "disaggregatedset.x-k8s.io/slice";

struct SlicePlacement {
  enum class Type : uint8_t { kNone, kApartFromOwn, kApartFromAll };
  Type type = Type::kNone;
  std::string_view level;
};

SlicePlacement ReadSlicePlacement(const Json& object) {
  using enum SlicePlacement::Type;
  const Json policy = object["spec"]["placementPolicy"];
  const auto type =
      ReadChoice(policy["type"], kNone,
                 {{"None", kNone}, {"ExclusiveSlice", kApartFromOwn}, {"ExclusiveTopology", kApartFromAll}});
  return {type, type == kNone ? "" : Required(policy, "topology").String()};
}

std::vector<Json> ReadSetRoles(const Json& object) { return Required(Required(object, "spec"), "roles").Items(); }

// An autoscaler's count is in another object, and is taken to be 1.
int ReplicasOfSetRole(const Json& role) {
  return role["scaling"]["mode"].String() == "External" ? 1 : ReadCount(role["spec"]["replicas"]).value_or(1);
}

// Whether its replicas have late members or subgroups, which only a gang for each replica can describe.
bool NeedsOwnGangs(const Json& role) {
  const Json annotations = role["metadata"]["annotations"];
  const bool has_workers = ReadCount(role["spec"]["leaderWorkerTemplate"]["size"], 1) > 1;
  return annotations[kLwsSubgroupExclusiveKey] || annotations[kLwsExclusiveKey] ||
         (has_workers && role["spec"]["startupPolicy"].String() == "LeaderReady");
}

Group ReadDisaggregatedSet(const Json& object) {
  Group group = StartGroup(kDisaggregatedSet, object);
  const std::string_view level = ReadSlicePlacement(object).level;
  if (!level.empty()) group.wishes.topology.required_level = level;
  for (const Json& role : ReadSetRoles(object)) {
    const std::string name(Required(role, "name").String());
    const int size = ReadCount(Required(Required(role, "spec"), "leaderWorkerTemplate")["size"], 1).value_or(1);
    // One replica of each role can serve. But a slice never leaves its first domain, which must have room for all.
    const int replicas = level.empty() ? std::min(ReplicasOfSetRole(role), 1) : ReplicasOfSetRole(role);
    group.roles.push_back({name, ClampMembers(int64_t{replicas} * size)});
    // In a rollout, a role has a LeaderWorkerSet for each revision.
    group.subgroups.push_back({.name = name,
                               .selector = WithLabel(kSetRoleLabel, name),
                               .match_label_keys = {std::string(kLwsNameLabel), std::string(kLwsGroupIndexLabel)},
                               .size = size,
                               .min_subgroups = replicas});
    if (NeedsOwnGangs(role)) group.links.defines_gang = false;
  }
  group.min_members = SumOfMinimums(group.roles);
  return group;
}

void AddSliceTerm(boost::json::object& pod_spec, std::string_view kind, std::string_view level,
                  boost::json::array expressions) {
  boost::json::value& terms =
      MappingAt(MappingAt(pod_spec, "affinity"), kind)["requiredDuringSchedulingIgnoredDuringExecution"];
  boost::json::object term{{"topologyKey", level}};
  MappingAt(term, "labelSelector")["matchExpressions"] = std::move(expressions);
  (terms.is_array() ? terms.get_array() : terms.emplace_array()).push_back(std::move(term));
}

// The affinities by which the operator keeps a slice in one domain, and other slices out of it.
void KeepSliceTogether(const SlicePlacement& placement, std::string_view set, std::string_view slice,
                       boost::json::object& pod_spec) {
  const auto test = [](std::string_view key, std::string_view op, std::string_view value = "") {
    boost::json::object expression{{"key", key}, {"operator", op}};
    if (!value.empty()) expression["values"].emplace_array().emplace_back(value);
    return expression;
  };
  if (placement.type == SlicePlacement::Type::kNone) return;
  AddSliceTerm(pod_spec, "podAffinity", placement.level,
               {test(kSetNameLabel, "In", set), test(kSetSliceLabel, "In", slice)});
  AddSliceTerm(pod_spec, "podAntiAffinity", placement.level,
               {test(kSetNameLabel, "In", set), test(kSetSliceLabel, "NotIn", slice)});
  if (placement.type == SlicePlacement::Type::kApartFromAll)
    AddSliceTerm(pod_spec, "podAntiAffinity", placement.level,
                 {test(kSetNameLabel, "Exists"), test(kSetNameLabel, "NotIn", set)});
}

std::string LwsOfSetRole(const Json& object, const Json& role, const std::string& slice) {
  const std::string set = ReadNamespacedRef("", object).name;
  const std::string_view name = Required(role, "name").String();
  boost::json::object spec = Editable(Required(role, "spec"));
  spec["replicas"] = ReplicasOfSetRole(role);
  for (const char* key : {"leaderTemplate", "workerTemplate"}) {
    if (!role["spec"]["leaderWorkerTemplate"][key]) continue;
    boost::json::object& pod = MappingAt(MappingAt(spec, "leaderWorkerTemplate"), key);
    boost::json::object& labels = MappingAt(MappingAt(pod, "metadata"), "labels");
    labels[kSetNameLabel] = set;
    labels[kSetRoleLabel] = name;
    labels[kSetSliceLabel] = slice;
    KeepSliceTogether(ReadSlicePlacement(object), set, slice, MappingAt(pod, "spec"));
  }
  return DerivedWorkload(object, "leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                         fmt::format("{}-{}-{}", set, slice, name), Editable(role["metadata"]), std::move(spec));
}

std::vector<std::string> DeriveFromDisaggregatedSet(const Json& object, const Blueprints& /*blueprints*/) {
  constexpr int kMostSlices = 100;  // As in its schema.
  const int slices = ReadCount(object["spec"]["slices"], 1).value_or(1);
  if (slices > kMostSlices) object["spec"]["slices"].Fail(fmt::format("must be at most {}", kMostSlices));
  std::vector<std::string> sets;
  for (int slice = 0; slice < slices; ++slice) {
    for (const Json& role : ReadSetRoles(object)) sets.push_back(LwsOfSetRole(object, role, fmt::to_string(slice)));
  }
  return sets;
}

std::optional<Membership> JoinDisaggregatedSet(const PodKeys& pod) {
  const Json name = pod.labels[kSetNameLabel];
  if (!name) return std::nullopt;
  Membership membership = pod.MemberOf(kDisaggregatedSet, name);
  // Pods from before there were slices are in the first.
  membership.instance = pod.labels[kSetSliceLabel] ? ReadText(pod.labels[kSetSliceLabel]) : "0";
  membership.role = ReadText(pod.labels[kSetRoleLabel]);
  membership.index = ReadIndex(pod.labels[kLwsGroupIndexLabel]);
  return membership;
}

}  // namespace

Api DisaggregatedSetsApi() {
  return {.kinds = {Readable<ReadDisaggregatedSet>({.group = "disaggregatedset.x-k8s.io",
                                                    .versions = {"v1"},
                                                    .name = "DisaggregatedSet",
                                                    .plural = "disaggregatedsets",
                                                    .derive = DeriveFromDisaggregatedSet})},
          .operator_gang = JoinDisaggregatedSet,
          .linked_kind = kDisaggregatedSet};
}

}  // namespace muster
