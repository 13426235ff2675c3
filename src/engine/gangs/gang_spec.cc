#include "engine/gangs/gang_spec.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cctype>
#include <map>
#include <utility>

namespace muster {
namespace {

bool Selects(const SubgroupPolicy& policy, const Labels& labels) {
  if (policy.children.empty()) return policy.selector.Matches(labels);
  return std::ranges::any_of(policy.children, [&](const SubgroupPolicy& child) { return Selects(child, labels); });
}

// Makes a subgroup's part when its first pod is seen.
class TreeBuilder {
 public:
  TreeBuilder(GangSpec& spec, std::span<const SubgroupPolicy> policies) : spec_(spec), policies_(policies) {
    AddPolicies(0, policies);
  }

  int PartOf(const Pod& pod) {
    int part = 0;
    for (std::span<const SubgroupPolicy> policies = policies_;;) {
      const auto policy =
          std::ranges::find_if(policies, [&](const SubgroupPolicy& p) { return Selects(p, pod.labels); });
      if (policy == policies.end()) break;
      part = SubgroupOf(spec_.parts[part].children[policy - policies.begin()], *policy, pod.labels);
      policies = policy->children;
    }
    return pod.wishes && !pod.wishes->role_topology.empty() ? RoleOf(part, pod) : part;
  }

 private:
  int Add(const GangSpec::Part& part) {
    const int index = static_cast<int>(spec_.parts.size());
    spec_.parts.push_back(part);
    spec_.parts[part.parent].children.push_back(index);
    return index;
  }

  void AddPolicies(int parent, std::span<const SubgroupPolicy> policies) {
    for (const SubgroupPolicy& policy : policies)
      Add({.parent = parent,
           .name = policy.name,
           .min_children = std::max(policy.min_subgroups, 1),
           .required = policy.min_subgroups > 0});
  }

  int SubgroupOf(int parent, const SubgroupPolicy& policy, const Labels& labels) {
    std::string key;
    for (const std::string& label : policy.match_label_keys) key.append(labels.Find(label).value_or("")).push_back('/');
    const auto [at, is_new] = known_.try_emplace({parent, std::move(key)});
    if (!is_new) return at->second;
    at->second = Add({.parent = parent,
                      .name = policy.name,
                      .min_pods = std::max(policy.size, 1),
                      .min_children = policy.min_children,
                      .exclusive = policy.exclusive,
                      .indivisible = policy.evicted_whole,
                      .topology = &policy.topology});
    AddPolicies(at->second, policy.children);
    return at->second;
  }

  int RoleOf(int parent, const Pod& pod) {
    std::string_view role = pod.membership ? std::string_view(pod.membership->role) : "";
    // Each owner in a labelled gang has a template of its own.
    if (role.empty() && pod.job) role = pod.job->name;
    const TopologyWish& topology = pod.wishes->role_topology;
    for (const int child : spec_.parts[parent].children) {
      const GangSpec::Part& part = spec_.parts[child];
      if (!part.subgroup && SameRole(part.name, role) && *part.topology == topology) return child;
    }
    return Add({.parent = parent, .name = role, .subgroup = false, .topology = &topology});
  }

  GangSpec& spec_;
  std::span<const SubgroupPolicy> policies_;
  boost::unordered_flat_map<std::pair<int, std::string>, int> known_;
};

}  // namespace

void AddSubgroups(GangSpec& spec, std::span<const SubgroupPolicy> policies, std::span<Member* const> members,
                  std::span<LateMembers> late) {
  TreeBuilder builder(spec, policies);
  for (Member* member : members) member->part = builder.PartOf(member->pod);
  for (LateMembers& role : late) role.part = builder.PartOf(role.pod);
}

Tally::Tally(const GangSpec& spec) : spec_(&spec), parts_(spec.parts.size()), roles_(spec.roles.size()) {
  for (const GangSpec::Part& part : spec.parts) {
    if (part.required) ++parts_[part.parent].lacking_children;
  }
}

Tally Tally::OfCounted(const GangSpec& spec, std::span<Member* const> members) {
  Tally tally(spec);
  for (const Member* member : members) {
    if (member->counts()) tally.Add(*member, +1);
  }
  return tally;
}

bool Tally::Complete(int part) const {
  const Counts& counts = parts_[part];
  return counts.pods >= spec_->parts[part].min_pods && counts.complete_children >= spec_->parts[part].min_children &&
         counts.lacking_children == 0;
}

void Tally::Add(int part, std::string_view role, int pods) {
  for (size_t i = 0; i < roles_.size(); ++i) roles_[i] += SameRole(spec_->roles[i].name, role) ? pods : 0;
  const GangSpec::Part* below = nullptr;
  for (int completed = 0; part >= 0; part = below->parent) {
    const bool was_complete = Complete(part);
    parts_[part].pods += pods;
    if (below && below->subgroup) parts_[part].complete_children += completed;
    if (below && below->required) parts_[part].lacking_children -= completed;
    completed = int{Complete(part)} - int{was_complete};
    below = &spec_->parts[part];
  }
}

bool Tally::CanSpare(std::span<Member* const> members) {
  if (spec_->parts[0].indivisible) return false;
  for (const Member* member : members) Add(*member, -1);
  const bool spared = std::ranges::all_of(members, [&](const Member* member) {
    for (int part = member->part; part > 0; part = spec_->parts[part].parent) {
      if (pods(part) > 0 && (!Complete(part) || spec_->parts[part].indivisible)) return false;
    }
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i] < spec_->roles[i].min_pods && SameRole(spec_->roles[i].name, member->role())) return false;
    }
    // An essential pod of an optional subgroup goes only with all of that.
    return Complete(0) && (!member->essential() ||
                           (spec_->parts[member->part].subgroup && member->part > 0 && pods(member->part) == 0));
  });
  for (const Member* member : members) Add(*member, +1);
  return spared;
}

std::vector<std::vector<Member*>> IncompleteSubgroups(const GangSpec& spec, std::span<Member* const> members) {
  std::vector<std::vector<Member*>> incomplete;
  if (spec.flat()) return incomplete;
  Tally tally = Tally::OfCounted(spec, members);
  std::map<int, std::vector<Member*>> by_part;
  for (Member* member : members) {
    int topmost = 0;
    for (int part = member->part; part > 0 && member->bound(); part = spec.parts[part].parent) {
      if (spec.parts[part].subgroup && spec.parts[part].topology && !tally.Complete(part)) topmost = part;
    }
    if (topmost > 0) by_part[topmost].push_back(member);
  }
  for (auto& [part, bound] : by_part) {
    if (tally.CanSpare(bound)) incomplete.push_back(std::move(bound));
  }
  return incomplete;
}

bool SameRole(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

}  // namespace muster
