#include "simulator/controllers.h"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "objects/fields.h"
#include "simulator/manifest.h"
#include "simulator/merge_patch.h"

namespace muster {
namespace {

constexpr const char* kVolcanoGroupKind = "scheduling.volcano.sh/PodGroup";

// Takes from a pod what its life so far has added.
constexpr std::string_view kAsNew = R"({"status": null, "spec": {"nodeName": null}, "metadata": {"uid": null,
    "creationTimestamp": null, "deletionTimestamp": null, "resourceVersion": null,
    "annotations": {"muster.dev/gpus": null, "muster.dev/cdi-devices": null}}})";

}  // namespace

ObjectRef Controllers::Submit(const Json& object) {
  const Manifest manifest = IdentifyManifest(object);
  const std::string stored = world_.Apply(object);
  if (manifest.ref.kind == kVolcanoGroupKind) volcano_groups_.insert(manifest.ref.Key());
  if (manifest.kind != nullptr && manifest.kind->blueprint) blueprints_[manifest.ref.Key()] = stored;
  if (manifest.kind != nullptr && manifest.kind->derive != nullptr) {
    Derive(manifest.ref, manifest.kind->derive(parser_.Parse(stored), blueprints_));
  } else if (manifest.kind != nullptr && manifest.kind->expand != nullptr) {
    Adopt(manifest.ref, manifest.kind->expand(parser_.Parse(stored)));
  } else if (manifest.ref.kind == "Pod" && !ReadControllerUid(object).empty()) {
    Adopt(manifest.ref, {{.json = object.Dump()}});
  }
  return manifest.ref;
}

void Controllers::Derive(const ObjectRef& ref, const std::vector<std::string>& workloads) {
  std::vector<ObjectRef> now;
  now.reserve(workloads.size());
  JsonParser parser;
  for (const std::string& workload : workloads) now.push_back(Submit(parser.Parse(workload)));
  for (const ObjectRef& made : now) {
    if (const auto place = places_.find(made.Key()); place != places_.end()) owners_[place->second].parent = ref;
  }
  for (const ObjectRef& old : std::exchange(derived_[ref.Key()], now)) {
    if (std::ranges::count(now, old) == 0) Delete(old);
  }
}

void Controllers::Adopt(const ObjectRef& ref, std::vector<ExpandedPod> pods) {
  const auto [place, is_new] = places_.emplace(ref.Key(), owners_.size());
  if (is_new) owners_.push_back({.ref = ref});
  Owner& owner = owners_[place->second];
  const std::vector<Child> before = std::exchange(owner.children, {});
  for (ExpandedPod& pod : pods) {
    const ObjectRef pod_ref = ref.kind == "Pod" ? ref : ReadNamespacedRef("Pod", parser_.Parse(pod.json));
    owner.children.push_back({pod_ref, std::move(pod)});
  }
  // The workload was applied again, and may have shrunk.
  for (const Child& old : before) {
    if (std::ranges::none_of(owner.children, [&](const Child& child) { return child.ref.name == old.ref.name; })) {
      DeletePod(old.ref);
    }
  }
  if (ref.kind != "Pod") CreateDue(owner);
}

void Controllers::Delete(const ObjectRef& object) {
  if (object.kind == "Pod") {
    DeletePod(object);
  } else {
    world_.Delete(object);
    volcano_groups_.erase(object.Key());
    blueprints_.erase(object.Key());
    if (derived_.contains(object.Key())) Derive(object, {});
  }
  for (Owner& owner : owners_) {
    const bool whole = owner.ref.Key() == object.Key();
    for (Child& child : owner.children) {
      if (whole) DeletePod(child.ref);
      child.retired = child.retired || whole || child.ref.Key() == object.Key();
    }
  }
}

void Controllers::DeletePod(const ObjectRef& pod) {
  const PodsByPath& pods = world_.Pods();
  const auto found = pods.find(pod.Path());
  if (found != pods.end() && deleted_uids_.insert(found->second.ref.uid).second) world_.Delete(pod);
}

std::vector<const Controllers::Child*> Controllers::DueChildren(Owner& owner) {
  std::vector<const Child*> due;
  const PodsByPath& pods = world_.Pods();
  for (Child& child : owner.children) {
    if (const auto pod = pods.find(child.ref.Path()); pod != pods.end()) {
      child.retired = child.retired || pod->second.finished();
    } else if (!child.retired && AwaitedPod(child, pods).empty()) {
      due.push_back(&child);
    }
  }
  if (!due.empty() && !AwaitedAdmission(owner).empty()) due.clear();
  return due;
}

bool Controllers::IsSuspended(const Owner& owner) {
  return owner.ref.kind != "Pod" &&
         (world_.IsSuspended(owner.ref) || (!owner.parent.empty() && world_.IsSuspended(owner.parent)));
}

bool Controllers::CreateDue(Owner& owner) {
  if (IsSuspended(owner)) {
    // The scheduler is behind it, so these pods do not count as deleted by the user.
    std::vector<ObjectRef> running;
    const PodsByPath& pods = world_.Pods();
    for (const Child& child : owner.children) {
      const auto pod = pods.find(child.ref.Path());
      if (pod == pods.end() || pod->second.terminating || pod->second.finished()) continue;
      if (pod->second.node_name.empty()) deleted_uids_.insert(pod->second.ref.uid);
      running.push_back(child.ref);
    }
    for (const ObjectRef& pod : running) world_.Delete(pod);
    return !running.empty();
  }
  const std::vector<const Child*> due = DueChildren(owner);
  for (const Child* child : due) {
    const std::string& json = child->manifest.json;
    world_.Apply(parser_.Parse(owner.ref.kind == "Pod" ? MergePatch(json, kAsNew) : json));
  }
  return !due.empty();
}

bool Controllers::Reconcile() {
  bool created = false;
  for (Owner& owner : owners_) created = CreateDue(owner) || created;
  return created;
}

std::vector<std::pair<std::string, std::string>> Controllers::Withheld() {
  std::vector<std::pair<std::string, std::string>> withheld;
  for (const Owner& owner : owners_) {
    const std::string admission = IsSuspended(owner) ? "it to be resumed" : AwaitedAdmission(owner);
    const PodsByPath& pods = world_.Pods();
    for (const Child& child : owner.children) {
      if (child.retired || pods.contains(child.ref.Path())) continue;
      withheld.emplace_back(child.ref.Path(), admission.empty() ? AwaitedPod(child, pods) : admission);
    }
  }
  return withheld;
}

// In Volcano mode the training operator creates nothing while the PodGroup of the job's name is pending.
std::string Controllers::AwaitedAdmission(const Owner& owner) {
  if (!owner.ref.kind.starts_with("kubeflow.org/") || owner.ref.kind == "kubeflow.org/MPIJob") return {};
  const ObjectRef group{.kind = kVolcanoGroupKind, .ns = owner.ref.ns, .name = owner.ref.name};
  if (!volcano_groups_.contains(group.Key())) return {};
  const GroupStatus status = std::get<GroupStatus>(world_.StatusOf(group).value_or(GroupStatus{}));
  if (status.phase != GroupPhase::kPending) return {};
  return fmt::format("PodGroup {} to be admitted{}{}", group.name, status.waiting_message.empty() ? "" : ": ",
                     status.waiting_message);
}

std::string Controllers::AwaitedPod(const Child& child, const PodsByPath& pods) {
  using enum ExpandedPod::Awaits;
  const ExpandedPod::Awaits awaits = child.manifest.awaits;
  for (const std::string& name : child.manifest.after) {
    if (const auto found = pods.find(child.ref.ns + '/' + name); found != pods.end() && !found->second.terminating) {
      const Pod& pod = found->second;
      if (pod.phase == PodPhase::kSucceeded || (awaits == kReady && pod.ready) ||
          (awaits == kBound && !pod.node_name.empty()))
        continue;
    }
    return fmt::format("pod {} to {}", name, awaits == kBound ? "be bound" : awaits == kReady ? "be ready" : "succeed");
  }
  return {};
}

}  // namespace muster
