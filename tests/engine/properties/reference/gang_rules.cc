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

// One of the subgroups that a policy makes.
struct Subgroup {
  const SubgroupPolicy* policy;
  std::string_view key;  // A generated policy has one label key at most.

  bool operator==(const Subgroup&) const = default;
};

bool Selects(const SubgroupPolicy& policy, const Pod& pod) {
  if (policy.children.empty()) return policy.selector.Matches(pod.labels);
  return std::ranges::any_of(policy.children, [&](const SubgroupPolicy& child) { return Selects(child, pod); });
}

std::optional<Subgroup> SubgroupAmong(const std::vector<SubgroupPolicy>& policies, const Pod& pod) {
  for (const SubgroupPolicy& policy : policies) {
    if (!Selects(policy, pod)) continue;
    return Subgroup{&policy, policy.match_label_keys.empty() ? "" : *pod.labels.Find(policy.match_label_keys[0])};
  }
  return std::nullopt;
}

bool HasEnoughSubgroups(const std::vector<SubgroupPolicy>& policies, int min_children,
                        std::span<const Pod* const> members);

bool IsComplete(const SubgroupPolicy& policy, std::span<const Pod* const> members) {
  return std::ssize(members) >= policy.size && HasEnoughSubgroups(policy.children, policy.min_children, members);
}

bool HasEnoughSubgroups(const std::vector<SubgroupPolicy>& policies, int min_children,
                        std::span<const Pod* const> members) {
  for (const SubgroupPolicy& policy : policies) {
    std::map<std::string_view, std::vector<const Pod*>> by_key;
    for (const Pod* member : members) {
      const std::optional<Subgroup> subgroup = SubgroupAmong(policies, *member);
      if (subgroup && subgroup->policy == &policy) by_key[subgroup->key].push_back(member);
    }
    const auto whole = std::ranges::count_if(by_key, [&](const auto& item) { return IsComplete(policy, item.second); });
    if (whole < policy.min_subgroups) return false;
    if (whole > 0) --min_children;
  }
  return min_children <= 0;
}

}  // namespace

std::string RoleOf(const Pod& pod) { return pod.membership ? pod.membership->role : ""; }

GangRules::GangRules(const ClusterState& state, const Pod& member) : state_(state) {
  if (!member.membership) return;
  group_ = state.Find<Group>(member.membership->group.name);
  known_ = group_ != nullptr || member.membership->declared_by_pods;
  min_members_ = group_ ? group_->min_members : member.membership->min_members.value_or(1);
}

std::string GangRules::WhyShort(std::span<const Pod* const> members) const {
  if (std::ssize(members) < min_members_) return fmt::format("{} of its {} members", members.size(), min_members_);
  if (!group_) return {};
  for (const Role& role : group_->roles) {
    if (CountInRole(members, role) < role.min_members) return "too few of the role " + role.name;
  }
  return HasEnoughSubgroups(group_->subgroups, group_->min_children, members) ? "" : "too few whole subgroups";
}

std::string GangRules::WhyTorn(const Pod& pod, std::span<const Pod* const> members) const {
  std::vector<const Pod*> within(members.begin(), members.end());
  for (const auto* policies = group_ ? &group_->subgroups : nullptr; policies;) {
    const std::optional<Subgroup> own = SubgroupAmong(*policies, pod);
    if (!own) break;
    std::erase_if(within, [&](const Pod* member) { return SubgroupAmong(*policies, *member) != own; });
    if (!within.empty() && !IsComplete(*own->policy, within))
      return fmt::format("{} pods of subgroup {} {}", within.size(), own->policy->name, own->key);
    policies = &own->policy->children;
  }
  return {};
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
    for (const auto* policies = group_ ? &group_->subgroups : nullptr; policies;) {
      const std::optional<Subgroup> own = SubgroupAmong(*policies, *place.pod);
      const std::optional<Subgroup> theirs = SubgroupAmong(*policies, *other.pod);
      if (!own || !theirs) break;
      const bool elsewhere = apart(other, own->policy->topology.required_level);
      if (own == theirs && elsewhere) return "it is not in the domain of its subgroup's " + other.pod->ref.name;
      if (own != theirs && own->policy == theirs->policy && own->policy->exclusive && !elsewhere &&
          state_.Find<Node>(other.node))
        return "it is in the domain of another subgroup's " + other.pod->ref.name;
      policies = own == theirs ? &own->policy->children : nullptr;
    }
  }
  return {};
}

}  // namespace muster::properties
