#include "tests/engine/properties/reference/gang_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

int64_t CountInRole(std::span<const Pod* const> members, const Role& role) {
  return std::ranges::count_if(members, [&](const Pod* pod) { return RoleOf(*pod) == role.name; });
}

}  // namespace

std::string RoleOf(const Pod& pod) { return pod.membership ? pod.membership->role : ""; }

GangRules::GangRules(const ClusterState& state, const Pod& member) : state_(state) {
  if (!member.membership) return;
  group_ = state.Find<Group>(member.membership->group.name);
  known_ = group_ != nullptr || member.membership->declared_by_pods;
  min_members_ = group_ ? group_->min_members : member.membership->min_members.value_or(1);
  if (group_ && !group_->subgroups.empty()) subgroups_ = &group_->subgroups[0];
}

std::string GangRules::SubgroupOf(const Pod& member) const {
  return std::string(subgroups_ ? member.labels.Find(subgroups_->match_label_keys[0]).value_or("") : "");
}

std::string GangRules::WhyShort(std::span<const Pod* const> members) const {
  if (std::ssize(members) < min_members_) return fmt::format("{} of its {} members", members.size(), min_members_);
  if (!group_) return {};
  for (const Role& role : group_->roles) {
    if (CountInRole(members, role) < role.min_members) return "too few of the role " + role.name;
  }
  if (!subgroups_) return {};
  std::map<std::string, int> sizes;
  for (const Pod* member : members) ++sizes[SubgroupOf(*member)];
  const auto whole = std::ranges::count_if(sizes, [this](const auto& size) { return size.second >= subgroups_->size; });
  return whole < subgroups_->min_subgroups ? "too few whole subgroups" : "";
}

std::vector<const Pod*> GangRules::StillToCome(std::span<const Pod* const> existing) const {
  std::vector<const Pod*> late;
  if (!group_) return late;
  for (const Role& role : group_->roles) {
    if (!role.late_template) continue;
    for (int64_t have = CountInRole(existing, role); have < role.min_members; ++have)
      late.push_back(&*role.late_template);
  }
  return late;
}

std::string GangRules::WhyTooFar(const Place& place, std::span<const Place> members) const {
  const auto apart = [&](const Place& other, const std::string& level) {
    if (level.empty()) return false;
    const auto* here = state_.Find<Node>(place.node);
    const auto* there = state_.Find<Node>(other.node);
    return here && there && here->labels.Find(level) != there->labels.Find(level);
  };
  for (const Place& other : members) {
    if (apart(other, WishesOf(*place.pod).topology.required_level))
      return "it is not in the domain of its gang's " + other.pod->ref.name;
    if (subgroups_ && SubgroupOf(*place.pod) == SubgroupOf(*other.pod) &&
        apart(other, subgroups_->topology.required_level))
      return "it is not in the domain of its subgroup's " + other.pod->ref.name;
  }
  return {};
}

}  // namespace muster::properties
