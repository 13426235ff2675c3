#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/wishes.h"

namespace muster {
namespace {

constexpr std::string_view kKaiPodGroup = "scheduling.run.ai/PodGroup";
constexpr std::string_view kKaiSubgroupLabel = "kai.scheduler/subgroup-name";

TopologyWish ReadKaiTopology(const Json& owner) {
  const Json constraint = owner["topologyConstraint"];
  return {.required_level = std::string(constraint["requiredTopologyLevel"].String()),
          .preferred_level = std::string(constraint["preferredTopologyLevel"].String())};
}

// Flattens KAI's tree of subgroups. Pods name only leaves, so an inner subgroup selects the leaves below it.
class KaiSubgroups {
 public:
  struct Subtree {
    std::vector<std::string> leaves;
    int minimum = 0;
  };

  KaiSubgroups(const Json& spec, std::vector<SubgroupPolicy>& policies)
      : entries_(spec["subGroups"].Items()), policies_(policies) {
    constexpr size_t kMostSubgroups = 1000;
    if (entries_.size() > kMostSubgroups)
      spec["subGroups"].Fail(fmt::format("Muster reads at most {}", kMostSubgroups));
    // With distinct names, no walk down from the top can meet a cycle.
    std::set<std::string_view> names = {""};
    for (const Json& entry : entries_) {
      if (!names.insert(Required(entry, "name").String()).second)
        entry["name"].Fail("each subgroup needs its own name");
    }
  }

  // Adds the subgroups below `parent`, whose name is empty for the PodGroup's spec.
  Subtree AddChildren(const Json& parent, bool required) {
    std::vector<Json> children;
    for (const Json& entry : entries_) {
      if (entry["parent"].String() == parent["name"].String()) children.push_back(entry);
    }
    const size_t needed = std::min<size_t>(ReadCount(parent["minSubGroup"]).value_or(children.size()), children.size());
    Subtree all;
    std::vector<int> minimums;
    for (const Json& child : children) {
      const Subtree below = Add(child, required && needed == children.size());
      all.leaves.insert(all.leaves.end(), below.leaves.begin(), below.leaves.end());
      minimums.push_back(below.minimum);
    }
    std::ranges::sort(minimums);
    minimums.resize(needed);
    all.minimum = ClampMembers(std::accumulate(minimums.begin(), minimums.end(), int64_t{0}));
    return all;
  }

  bool AddedAll() const { return policies_.size() == entries_.size(); }

 private:
  Subtree Add(const Json& entry, bool required) {
    const std::string name(entry["name"].String());
    Subtree subtree = AddChildren(entry, required);
    if (subtree.leaves.empty()) subtree = {.leaves = {name}, .minimum = ReadCount(entry["minMember"]).value_or(1)};
    policies_.push_back({.name = name,
                         .selector = {{{.key = std::string(kKaiSubgroupLabel), .values = subtree.leaves}}},
                         .size = std::max(subtree.minimum, 1),
                         .min_subgroups = required && subtree.minimum > 0 ? 1 : 0,
                         .topology = ReadKaiTopology(entry)});
    return subtree;
  }

  std::vector<Json> entries_;
  std::vector<SubgroupPolicy>& policies_;
};

Group ReadKaiPodGroup(const Json& object) {
  const Json spec = object["spec"];
  Group group = StartGroup(kKaiPodGroup, object);
  group.priority_class = spec["priorityClassName"].String();
  const std::string queue(spec["queue"].String());
  group.wishes.FillFrom({.queue = queue,
                         .queue_is_hint = !queue.empty(),
                         .topology = ReadKaiTopology(spec),
                         .preemptible = ReadPreemptibility(spec["preemptibility"])});
  if (spec["name"]) spec["name"].Fail("a PodGroup's name belongs in its metadata");
  KaiSubgroups subgroups(spec, group.subgroups);
  group.min_members = std::max(ReadCount(spec["minMember"]).value_or(0), subgroups.AddChildren(spec, true).minimum);
  if (!subgroups.AddedAll()) spec["subGroups"].Fail("a subgroup's parent is missing, or the parents form a cycle");
  return group;
}

// KAI's status has no phase.
void ReadKaiStatus(const Json& status, Group& group) {
  GroupStatus& result = group.status.emplace(ReadPodCounts(status));
  for (const Json& condition : status["schedulingConditions"].Items()) {
    if (condition["status"].String() == "True") result.waiting_message = condition["message"].String();
  }
}

std::optional<Membership> JoinKaiPodGroup(const PodKeys& pod) {
  const Json name = pod.annotations["pod-group-name"];
  if (ReadText(name).empty()) return std::nullopt;
  return pod.MemberOf(kKaiPodGroup, name);
}

}  // namespace

Api KaiPodGroupsApi() {
  return {.kinds = {PodGroupKind<ReadKaiPodGroup, ReadKaiStatus>("scheduling.run.ai", {"v2alpha2"})},
          .declared_gang = JoinKaiPodGroup};
}

}  // namespace muster
