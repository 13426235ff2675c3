#include "engine/gangs/picker.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

namespace muster {

std::vector<Member*> PlaceableMembers(const Gang& gang) {
  std::vector<Member*> members;
  std::ranges::copy_if(gang.members, std::back_inserter(members), &Member::placeable);
  return members;
}

Picker::Picker(const Gang& gang, std::span<const LateMembers> late, std::vector<Member*> candidates)
    : gang_(gang), late_(late), candidates_(std::move(candidates)) {
  if (!gang.terms.subgroups.empty()) FindSubgroups();
}

void Picker::FindSubgroups() {
  std::vector<Member*> members;
  std::ranges::copy_if(gang_.members, std::back_inserter(members), &Member::counts);
  members.insert(members.end(), candidates_.begin(), candidates_.end());
  std::map<std::pair<const SubgroupPolicy*, std::string>, size_t> by_key;
  for (Member* member : members) {
    const Labels& labels = member->pod.labels;
    const auto policy = std::ranges::find_if(gang_.terms.subgroups,
                                             [&](const SubgroupPolicy& p) { return p.selector.Matches(labels); });
    if (policy == gang_.terms.subgroups.end()) continue;
    std::string key;
    for (const std::string& label : policy->match_label_keys)
      key.append(labels.Find(label).value_or("")).push_back('/');
    const auto [at, is_new] = by_key.try_emplace({&*policy, std::move(key)}, subgroups_.size());
    if (is_new) subgroups_.push_back({.policy = &*policy});
    subgroup_of_[member] = at->second;
    subgroups_[at->second].members.push_back(member);
    subgroups_[at->second].have += member->counts() ? 1 : 0;
  }
}

const Picker::Subgroup* Picker::SubgroupOf(const Member& member) const {
  const auto found = subgroup_of_.find(&member);
  return found == subgroup_of_.end() ? nullptr : &subgroups_[found->second];
}

void Picker::Add(Member& member) {
  if (!is_picked_.insert(&member).second) return;
  picked_.push_back(&member);
  if (const auto found = subgroup_of_.find(&member); found != subgroup_of_.end()) ++subgroups_[found->second].have;
}

bool Picker::Open(Subgroup& subgroup) {
  if (std::ssize(subgroup.members) < subgroup.policy->size) return false;
  for (Member* member : subgroup.members) {
    if (subgroup.have < subgroup.policy->size && !member->counts()) Add(*member);
  }
  return true;
}

bool Picker::Pick(Member& member) {
  const auto found = subgroup_of_.find(&member);
  if (found != subgroup_of_.end() && !Open(subgroups_[found->second])) return false;
  Add(member);
  return true;
}

std::string Picker::PickSubgroups(const SubgroupPolicy& policy) {
  int opened = 0;
  for (Subgroup& subgroup : subgroups_) {
    // Those that have begun come first, and are completed whatever the minimum.
    if (subgroup.policy == &policy && (subgroup.have > 0 || opened < policy.min_subgroups) && Open(subgroup)) ++opened;
  }
  if (opened >= policy.min_subgroups) return {};
  return fmt::format("has {} of the {} complete {} subgroups that it needs", opened, policy.min_subgroups, policy.name);
}

int Picker::Have(std::string_view role) const {
  auto have = std::ranges::count_if(gang_.members, [&](const Member* member) {
    return SameRole(member->role(), role) && (member->counts() || is_picked_.contains(member));
  });
  for (const LateMembers& late : late_) {
    if (late.pod.membership && SameRole(late.pod.membership->role, role)) have += late.missing;
  }
  return static_cast<int>(have);
}

std::string Picker::PickMinimum() {
  for (const SubgroupPolicy& policy : gang_.terms.subgroups) {
    if (std::string lack = PickSubgroups(policy); !lack.empty()) return lack;
  }
  std::string role_lack;
  for (const Role* role : gang_.terms.roles) {
    int have = Have(role->name);
    for (auto next = candidates_.begin(); have < role->min_members && next != candidates_.end(); ++next) {
      if (is_picked_.contains(*next) || !SameRole((*next)->role(), role->name) || !Pick(**next)) continue;
      have = subgroups_.empty() ? have + 1 : Have(role->name);
    }
    if (have < role->min_members && role_lack.empty()) {
      role_lack = fmt::format("has {} of the {} {} members that it needs", have, role->min_members, role->name);
    }
  }
  int64_t missing = gang_.terms.min_members - gang_.counted;
  for (const LateMembers& late : late_) missing -= late.missing;
  for (auto next = candidates_.begin(); std::ssize(picked_) < missing && next != candidates_.end(); ++next)
    Pick(**next);
  if (std::ssize(picked_) >= missing) return role_lack;
  return fmt::format("has {} of the {} members that it needs", gang_.counted + picked_.size(), gang_.counted + missing);
}

}  // namespace muster
