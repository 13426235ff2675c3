#include "objects/workloads/described_kinds.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/workloads/lifecycle.h"
#include "objects/workloads/pod_maker.h"

namespace muster {
namespace {

// By qualified name.
std::map<std::string, const DescribedKind*>& Descriptions() {
  static std::map<std::string, const DescribedKind*> descriptions;
  return descriptions;
}

Json ValueAt(Json value, std::span<const std::string> path) {
  if (path.empty()) return {};
  for (const std::string& key : path) value = value[key];
  return value;
}

struct FoundRole {
  std::string name;
  Json replicas_field;
  int replicas = 0;
  int minimum = 0;
  bool late = false;
  PodMaker maker;
};

// `from` is the object, or one entry of the role's `each`. A role whose template it lacks is not there.
void AddFoundRole(const DescribedKind& kind, const DescribedKind::Role& role, const Json& object, const Json& from,
                  std::string_view name, std::vector<FoundRole>& roles) {
  if (!ValueAt(from, role.pod_template)) return;
  const std::span<const std::string> above(role.pod_template.begin(), role.pod_template.end() - 1);
  PodMaker maker(object, above.empty() ? from : ValueAt(from, above), role.pod_template.back());
  if (!kind.name_label.empty()) maker.Label(kind.name_label, maker.workload_name());
  if (!kind.role_label.empty()) maker.Label(kind.role_label, name);
  const Json count = ValueAt(from, role.replicas);
  const int replicas = ReadCount(count).value_or(1);
  const int minimum = std::min(ReadCount(ValueAt(from, role.min_replicas)).value_or(replicas), replicas);
  roles.push_back({std::string(name), count, replicas, minimum, role.late, std::move(maker)});
}

std::vector<FoundRole> FindRoles(const DescribedKind& kind, const Json& object) {
  std::vector<FoundRole> roles;
  for (const DescribedKind::Role& role : kind.roles) {
    const Json entries = ValueAt(object, role.each);
    if (role.each.empty()) {
      AddFoundRole(kind, role, object, object, role.name, roles);
    } else if (entries.type() == Json::Type::kArray) {
      for (const Json& entry : entries.Items()) {
        const std::string_view name =
            (role.name_from.empty() ? entry["name"] : ValueAt(entry, role.name_from)).String();
        if (name.empty()) entry.Fail("the role has no name where the config file's `nameFrom` looks for one");
        AddFoundRole(kind, role, object, entry, name, roles);
      }
    } else {
      for (const auto& [name, entry] : entries.Fields()) AddFoundRole(kind, role, object, entry, name, roles);
    }
  }
  if (roles.empty())
    object["spec"].Fail(fmt::format("has no pod template where the config file says that a {} has one", kind.name));
  return roles;
}

Group ReadDescribed(const DescribedKind& kind, const Json& object) {
  Group group = StartGroup(kind.group + '/' + kind.name, object);
  for (const FoundRole& found : FindRoles(kind, object)) {
    Role& role = group.roles.emplace_back(Role{found.name, found.minimum});
    if (found.late) role.late_template = found.maker.Foresee(found.name);
    group.lifecycle.size = ClampMembers(int64_t{group.lifecycle.size} + found.replicas);
  }
  if (kind.suspendable || object["spec"]["suspend"]) AllowSuspension(group);
  group.min_members = SumOfMinimums(group.roles);
  return group;
}

// Pods `NAME-ROLE-INDEX`. Those of late roles follow the readiness of the others' minimum.
std::vector<ExpandedPod> ExpandDescribed(const DescribedKind& kind, const Json& object) {
  std::vector<FoundRole> roles = FindRoles(kind, object);
  std::ranges::stable_sort(roles, {}, &FoundRole::late);
  Expansion pods;
  std::vector<std::string> early;
  for (const FoundRole& role : roles) {
    const std::vector<std::string> after = role.late ? early : std::vector<std::string>();
    pods.Expect(role.replicas, FirstOf(role.replicas_field, object));
    Expansion::ExpectWaits(role.replicas, after, object);
    for (int i = 0; i < role.replicas; ++i) {
      PodMaker maker = role.maker;
      if (!kind.index_label.empty()) maker.Label(kind.index_label, fmt::to_string(i));
      std::string name =
          pods.Add(maker, fmt::format("{}-{}-{}", maker.workload_name(), LowerCase(role.name), i), after);
      if (!role.late && i < role.minimum) early.push_back(std::move(name));
    }
  }
  return std::move(pods).Finish(object["spec"]["suspend"].Bool());
}

std::optional<Membership> JoinDescribed(const PodKeys& pod) {
  for (const auto& [qualified_name, description] : Descriptions()) {
    const DescribedKind& kind = *description;
    Membership membership;
    if (kind.name_label.empty()) {
      membership.group = ReadController(pod.metadata, pod.ns);
    } else if (const Json name = pod.labels[kind.name_label]) {
      membership = pod.MemberOf(qualified_name, name);
    }
    if (membership.group.kind != qualified_name) continue;
    membership.role = kind.role_label.empty() ? kind.roles[0].name : ReadText(pod.labels[kind.role_label]);
    membership.essential = std::ranges::any_of(kind.roles, [&](const DescribedKind::Role& role) {
      return role.essential && LowerCase(role.name) == LowerCase(membership.role);
    });
    membership.index = kind.index_label.empty() ? ReadOrdinal(pod) : ReadIndex(pod.labels[kind.index_label]);
    return membership;
  }
  return std::nullopt;
}

}  // namespace

void DescribeKinds(const std::vector<DescribedKind>& kinds) {
  static std::deque<DescribedKind> stored;  // The table of kinds points into these, so none is ever dropped.
  for (const DescribedKind& each : kinds) {
    const DescribedKind*& current = Descriptions()[each.group + '/' + each.name];
    if (current != nullptr && *current == each) continue;
    const DescribedKind& kind = stored.emplace_back(each);
    current = &kind;
    AddKind({.group = kind.group,
             .versions = {kind.version},
             .name = kind.name,
             .plural = kind.plural,
             .read = [&kind](const Json& object) -> Object { return ReadDescribed(kind, object); },
             .blank = Blank<Group>,
             .expand = [&kind](const Json& object) { return ExpandDescribed(kind, object); }});
  }
}

Api DescribedKindsApi() { return {.operator_gang = JoinDescribed}; }

}  // namespace muster
