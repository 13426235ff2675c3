#include "objects/gangs/linker.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "objects/gangs/group_fields.h"
#include "objects/gangs/koordinator_gangs.h"

namespace muster {
namespace {

constexpr std::string_view kLabelledGang = "muster.dev/gang";
constexpr std::string_view kLinkedTrainJob = "trainer.kubeflow.org/TrainJob";

using KeyIndex = std::map<std::string, std::set<std::string>>;

void Unindex(KeyIndex& index, const std::string& key, const std::string& value) {
  const auto found = index.find(key);
  if (found != index.end() && found->second.erase(value) > 0 && found->second.empty()) index.erase(found);
}

ObjectRef LabelledGangOf(const Group& owner) {
  return {.kind = std::string(kLabelledGang), .ns = owner.ref.ns, .name = owner.links.labelled_gang};
}

// A status changes far more often than this.
auto WhatOthersRead(const Group& group) {
  return std::tuple(group.min_members, group.min_children, group.roles.size(), group.evicted_whole, group.timeout,
                    group.wishes, group.problem, group.links, group.lifecycle.ended);
}

// For a group that the engine will not count as the pod's own.
void LendWishes(const Group& group, Pod& pod) {
  if (pod.problem.empty() && !group.problem.empty()) {
    const std::string& kind = group.ref.kind;
    pod.problem =
        fmt::format("its {} {} is malformed: {}", kind.substr(kind.find('/') + 1), group.ref.name, group.problem);
  }
  if (group.wishes == Wishes{}) return;
  Wishes wishes = pod.wishes ? *pod.wishes : Wishes{};
  wishes.FillFrom(group.wishes);
  // A share is set up when the pod is admitted, which is too late for this.
  wishes.gpu_share.reset();
  if (!wishes.needs.empty() || !wishes.prefers.empty()) {
    Demands demands = *pod.demands;
    if (demands.needs.empty()) demands.needs = wishes.needs;
    if (demands.prefers.empty()) demands.prefers = wishes.prefers;
    pod.demands = std::make_shared<const Demands>(std::move(demands));
    wishes.needs = wishes.prefers = {};
  }
  pod.wishes = std::make_shared<const Wishes>(std::move(wishes));
}

void JoinComposite(const ObjectRef& root, const Group& leaf, Pod& pod) {
  pod.membership = std::make_shared<const Membership>(Membership{
      .group = root, .role = leaf.ref.name, .essential = pod.membership->essential, .index = pod.membership->index});
  pod = Relabelled(std::move(pod), kLeafLabel, leaf.ref.name);
  // Its topology is in its subgroup, and must not bind the whole gang.
  Group rest{.ref = leaf.ref, .wishes = leaf.wishes};
  rest.wishes.topology = {};
  LendWishes(rest, pod);
}

}  // namespace

void GangLinker::Set(Object object) {
  if (Pod* pod = std::get_if<Pod>(&object)) return SetPod(std::move(*pod));
  if (const Group* group = std::get_if<Group>(&object)) return Replace(group->ref, group);
  pass_on_(std::move(object));
}

void GangLinker::Remove(const ObjectRef& ref) {
  if (ref.kind != "Pod") return Replace(ref, nullptr);
  const auto found = pods_.find(ref.Key());
  if (found != pods_.end() && (ref.uid.empty() || found->second.pod.ref.uid == ref.uid)) ForgetPod(ref.Key());
}

void GangLinker::SetPod(Pod pod) {
  if (!pod.links) {
    if (!pods_.empty()) ForgetPod(pod.ref.Key());
    return pass_on_(std::move(pod));
  }
  const std::string key = pod.ref.Key();
  Tracked& tracked = pods_[key];
  if (tracked.pod.ref.uid != pod.ref.uid) tracked.deleted_owner.reset();
  tracked.pod = std::move(pod);
  pass_on_(Link(key, tracked));
}

void GangLinker::ForgetPod(const std::string& key) {
  const auto found = pods_.find(key);
  if (found == pods_.end()) return;
  for (const std::string& other : found->second.depends_on) Unindex(dependent_pods_, other, key);
  pods_.erase(found);
}

Pod GangLinker::Link(const std::string& key, Tracked& tracked) {
  Pod pod = tracked.pod;
  std::set<std::string> depends_on;
  if (pod.membership) FollowGroup(pod, depends_on);
  if (!pod.links->owner.empty()) FollowOwner(pod, tracked.deleted_owner.get(), depends_on);
  if (!pod.membership && pod.links->min_members > 1 && pod.problem.empty())
    pod.problem = fmt::format("muster.dev/min-members: {}", kMinimumWithoutGang);
  pod.links = nullptr;
  if (depends_on != tracked.depends_on) {
    for (const std::string& other : tracked.depends_on) Unindex(dependent_pods_, other, key);
    for (const std::string& other : depends_on) dependent_pods_[other].insert(key);
    tracked.depends_on = std::move(depends_on);
  }
  return pod;
}

void GangLinker::FollowGroup(Pod& pod, std::set<std::string>& depends_on) const {
  depends_on.insert(pod.membership->group.Key());
  const Group* group = family_.Find(pod.membership->group);
  if (group == nullptr) return;
  for (const Group* up = group; up != nullptr && up->links.parent.kind == kCompositePodGroup;) {
    up = depends_on.insert(up->links.parent.Key()).second ? family_.Find(up->links.parent) : nullptr;
  }
  if (const ObjectRef root = CompositeRootOf(family_, *group); !root.empty()) return JoinComposite(root, *group, pod);

  if (!group->links.gang_group.empty()) {
    Membership member = *pod.membership;
    JoinGangGroup(group->links.gang_group, group->min_members, member);
    member.timeout = group->timeout;
    pod.membership = std::make_shared<const Membership>(std::move(member));
    return LendWishes(*group, pod);
  }
  if (group->links.defines_gang) return;
  const Group* owner = family_.Find(pod.links->owner);
  if (!pod.links->fallback && (owner == nullptr || owner->links.labelled_gang.empty())) return;
  pod.membership = pod.links->fallback ? std::make_shared<const Membership>(*pod.links->fallback) : nullptr;
  LendWishes(*group, pod);
}

void GangLinker::FollowOwner(Pod& pod, const Group* deleted_owner, std::set<std::string>& depends_on) const {
  depends_on.insert(pod.links->owner.Key());
  const Group* owner = family_.Find(pod.links->owner);
  if (owner == nullptr && deleted_owner == nullptr) return;
  if (owner == nullptr) owner = deleted_owner;
  if (owner == deleted_owner && pod.node_name.empty() && pod.problem.empty())
    pod.problem = fmt::format("its owner {} has been deleted", owner->ref.name);
  LendWishes(*owner, pod);
  if (owner->links.labelled_gang.empty() || (pod.membership && pod.membership->group.kind != kLabelledGang)) return;

  Membership member =
      pod.membership ? *pod.membership : Membership{.group = LabelledGangOf(*owner), .declared_by_pods = true};
  depends_on.insert(member.group.Key());
  member.min_members = pod.links->min_members;
  if (!member.min_members)
    member.min_members = owner->links.states_minimum ? owner->min_members : SizeOfLabelledGang(member.group, *owner);
  if (!owner->roles.empty()) {  // Its pods come one at a time.
    member.workload = pod.links->owner;
    member.role = owner->roles[0].name;
    member.final_size = member.min_members;
  }
  pod.membership = std::make_shared<const Membership>(std::move(member));
}

// Several owners may share a gang, as a launcher's Job and its workers' do. One that has ended was an earlier run.
int GangLinker::SizeOfLabelledGang(const ObjectRef& gang, const Group& owner) const {
  int64_t size = owner.min_members;
  if (const auto owners = owners_of_gang_.find(gang.Key()); owners != owners_of_gang_.end() && !owner.lifecycle.ended) {
    for (const std::string& key : owners->second) {
      const Group& other = family_.groups.at(key);
      if (&other != &owner && !other.lifecycle.ended) size += other.min_members;
    }
  }
  return std::max(ClampMembers(size), 1);
}

void GangLinker::Replace(const ObjectRef& ref, const Group* group) {
  const std::string key = ref.Key();
  std::optional<Group> old;
  if (auto node = family_.groups.extract(key)) {
    old = std::move(node.mapped());
    Unindex(family_.children, old->links.parent.Key(), key);
    Unindex(owners_of_gang_, LabelledGangOf(*old).Key(), key);
  }
  if (const auto pods = dependent_pods_.find(key); old && group == nullptr && pods != dependent_pods_.end()) {
    const auto deleted = std::make_shared<const Group>(*old);
    for (const std::string& pod : pods->second) {
      if (Tracked& tracked = pods_.at(pod); tracked.pod.links->owner.Key() == key) tracked.deleted_owner = deleted;
    }
  }
  if (group != nullptr) {
    family_.groups.emplace(key, *group);
    if (!group->links.parent.empty()) family_.children[group->links.parent.Key()].insert(key);
    if (!group->links.labelled_gang.empty()) owners_of_gang_[LabelledGangOf(*group).Key()].insert(key);
    pass_on_(Linked(*group));
  }
  if (old && group != nullptr ? WhatOthersRead(*old) == WhatOthersRead(*group) : !old && group == nullptr) return;

  for (const Group* version : {old ? &std::as_const(*old) : nullptr, group}) {
    if (version == nullptr) continue;
    PassOnAncestors(version->links.parent);
    if (!version->links.labelled_gang.empty()) RelinkPods(LabelledGangOf(*version).Key());
  }
  if (const auto children = family_.children.find(key);
      ref.kind == kLinkedTrainJob && children != family_.children.end()) {
    for (const std::string& child : children->second) pass_on_(Linked(family_.groups.at(child)));
  }
  RelinkPods(key);
}

Group GangLinker::Linked(const Group& group) const {
  if (group.ref.kind == kCompositePodGroup) return WithDescendants(family_, group);
  Group linked = group;
  const Group* parent = group.links.parent.kind == kLinkedTrainJob ? family_.Find(group.links.parent) : nullptr;
  if (parent == nullptr) return linked;
  linked.wishes.FillFrom(parent->wishes);
  if (linked.problem.empty() && !parent->problem.empty()) linked.problem = "in its TrainJob, " + parent->problem;
  return linked;
}

void GangLinker::PassOnAncestors(const ObjectRef& parent) {
  std::set<const Group*> seen;
  for (const ObjectRef* ref = &parent; ref->kind == kCompositePodGroup;) {
    const Group* composite = family_.Find(*ref);
    if (composite == nullptr || !seen.insert(composite).second) return;
    pass_on_(Linked(*composite));
    ref = &composite->links.parent;
  }
}

void GangLinker::RelinkPods(const std::string& key) {
  const auto found = dependent_pods_.find(key);
  if (found == dependent_pods_.end()) return;
  // A copy, as linking a pod may change the set.
  for (const std::string& pod : std::set(found->second)) pass_on_(Link(pod, pods_.at(pod)));
}

}  // namespace muster
