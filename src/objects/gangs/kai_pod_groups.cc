#include <fmt/format.h>

#include <algorithm>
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

// KAI lists its tree flat, each subgroup naming its parent. Pods name only leaves.
class KaiSubgroups {
 public:
  explicit KaiSubgroups(const Json& spec) : list_(spec["subGroups"]), entries_(list_.Items()) {
    constexpr size_t kMostSubgroups = 1000;
    if (entries_.size() > kMostSubgroups) list_.Fail(fmt::format("Muster reads at most {}", kMostSubgroups));
    // With distinct names, no walk down from the top can meet a cycle.
    std::set<std::string_view> names = {""};
    for (const Json& entry : entries_) {
      if (!names.insert(Required(entry, "name").String()).second)
        entry["name"].Fail("each subgroup needs its own name");
    }
  }

  // The top of the tree. Its `size` is 0 if it needs no pod.
  SubgroupPolicy Read(const Json& spec) {
    SubgroupPolicy top = ReadBranch(spec);
    if (reached_ < entries_.size()) list_.Fail("a subgroup's parent is missing, or the parents form a cycle");
    return top;
  }

 private:
  // `entry` is a subgroup, or the PodGroup's spec, which has no name.
  SubgroupPolicy ReadBranch(const Json& entry) {
    SubgroupPolicy branch{.name = std::string(entry["name"].String()), .topology = ReadKaiTopology(entry)};
    for (const Json& child : entries_) {
      if (child["parent"].String() != branch.name) continue;
      ++reached_;
      branch.children.push_back(ReadBranch(child));
    }
    if (branch.children.empty() && !branch.name.empty()) {
      branch.selector = WithLabel(kKaiSubgroupLabel, branch.name);
      branch.size = ReadCount(entry["minMember"]).value_or(1);
      return branch;
    }
    const int count = static_cast<int>(branch.children.size());
    const int needed = std::min(ReadCount(entry["minSubGroup"]).value_or(count), count);
    branch.min_children = needed;
    for (SubgroupPolicy& child : branch.children) {
      child.min_subgroups = needed == count && child.size > 0 ? 1 : 0;
      if (child.size > 0) continue;
      // To KAI, one that needs no pod is always complete.
      child.size = 1;
      branch.min_children = std::max(branch.min_children - 1, 0);
    }
    branch.size = FewestMembers(branch.children, branch.min_children);
    return branch;
  }

  Json list_;
  std::vector<Json> entries_;
  size_t reached_ = 0;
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
  SubgroupPolicy top = KaiSubgroups(spec).Read(spec);
  group.min_members = std::max(ReadCount(spec["minMember"]).value_or(0), top.size);
  group.min_children = top.min_children;
  group.subgroups = std::move(top.children);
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
