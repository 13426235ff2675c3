#include "objects/gangs/composites.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "objects/gangs/group_fields.h"

namespace muster {
namespace {

// Kubernetes allows 4 levels, but does not check them when an object is written. The bound ends a cycle.
constexpr int kDeepestComposite = 8;

// Notes in `problem` the first fault below `group`.
SubgroupPolicy BranchOf(const GroupFamily& family, const Group& group, int depth, std::string& problem) {
  SubgroupPolicy branch{.name = group.ref.name,
                        .size = std::max(group.min_members, 1),
                        .topology = group.wishes.topology,
                        .evicted_whole = group.evicted_whole};
  if (problem.empty() && !group.problem.empty()) problem = fmt::format("{}: {}", group.ref.name, group.problem);
  if (depth > kDeepestComposite) problem = "its groups form a cycle, or nest too deeply";
  const auto children = family.children.find(group.ref.Key());
  if (group.ref.kind != kCompositePodGroup || children == family.children.end() || depth > kDeepestComposite) {
    branch.selector = WithLabel(kLeafLabel, group.ref.kind == kCompositePodGroup ? "" : group.ref.name);
    return branch;
  }
  for (const std::string& key : children->second)
    branch.children.push_back(BranchOf(family, family.groups.at(key), depth + 1, problem));
  branch.min_children = group.min_children;
  for (SubgroupPolicy& child : branch.children)
    child.min_subgroups = group.min_children >= std::ssize(branch.children) ? 1 : 0;
  branch.size = std::max(FewestMembers(branch.children, branch.min_children), 1);
  return branch;
}

}  // namespace

const Group* GroupFamily::Find(const ObjectRef& ref) const {
  const auto found = groups.find(ref.Key());
  return found == groups.end() ? nullptr : &found->second;
}

ObjectRef CompositeRootOf(const GroupFamily& family, const Group& leaf) {
  ObjectRef root;
  const Group* group = &leaf;
  for (int depth = 0; group->links.parent.kind == kCompositePodGroup; ++depth) {
    const ObjectRef& parent = group->links.parent;
    group = family.Find(parent);
    if (group == nullptr || depth > kDeepestComposite) return parent;
    if (group->links.defines_gang || group->evicted_whole || !group->wishes.topology.empty()) root = parent;
  }
  return root;
}

Group WithDescendants(const GroupFamily& family, Group composite) {
  if (!composite.problem.empty()) return composite;
  SubgroupPolicy top = BranchOf(family, composite, 0, composite.problem);
  if (composite.problem.empty() && std::ssize(top.children) < composite.min_children) {
    composite.problem = fmt::format("its minGroupCount is {}, and only {} of its groups exist", composite.min_children,
                                    top.children.size());
  }
  composite.min_members = top.size;
  composite.subgroups = std::move(top.children);
  return composite;
}

}  // namespace muster
