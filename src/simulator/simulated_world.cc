#include "simulator/simulated_world.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <variant>

#include "formats/document.h"
#include "objects/fields.h"
#include "simulator/manifest.h"
#include "simulator/merge_patch.h"

namespace muster {
namespace {

// What the scheduler and the kubelet have written since the manifest was first applied.
void KeepProgress(const Pod& old, Pod& pod) {
  if (!pod.finished()) pod.phase = old.phase;
  pod.ready = old.ready && !pod.finished();
  pod.node_name = old.node_name;
  pod.gpus = old.gpus;
  pod.terminating = old.terminating;
  pod.deletion = old.deletion;
  pod.stop_at = old.stop_at;
  pod.promised_end = old.promised_end;
  pod.migration = old.migration;
  pod.scheduled = old.scheduled;
  pod.nominated_node = old.nominated_node;
  pod.waiting_message = old.waiting_message;
}

void KeepProgress(const Object& old, Object& object) {
  if (auto* group = std::get_if<Group>(&object)) {
    const Group& before = std::get<Group>(old);
    group->status = before.status;
    group->lifecycle.requeues = std::max(group->lifecycle.requeues, before.lifecycle.requeues);
    // A manifest that says that it is suspended has the last word.
    if (before.lifecycle.requeued && !group->lifecycle.suspended)
      group->lifecycle.requeued = group->lifecycle.suspended = true;
  }
  if (auto* reservation = std::get_if<Reservation>(&object)) reservation->status = std::get<Reservation>(old).status;
  if (auto* queue = std::get_if<Queue>(&object); queue && !queue->in_force)
    queue->in_force = std::get<Queue>(old).in_force;
  if (auto* node = std::get_if<Node>(&object)) node->has_held_taint = std::get<Node>(old).has_held_taint;
}

// What the API server or the kubelet would add to an object written by hand.
void AddDefaults(Object& object) {
  constexpr int kKubeletMaxPods = 110;
  const auto add_label = [](Labels& labels, std::string_view key, std::string_view value) {
    std::vector<Labels::Item> items = labels.Items();
    items.emplace(items.begin(), key, value);
    labels = Labels(std::move(items));
  };
  if (auto* node = std::get_if<Node>(&object)) {
    if (!node->allocatable.Find(kPods)) node->allocatable.Set(kPods, kKubeletMaxPods);
    add_label(node->labels, "kubernetes.io/hostname", node->ref.name);
  }
  if (auto* ns = std::get_if<Namespace>(&object)) add_label(ns->labels, "kubernetes.io/metadata.name", ns->ref.name);
}

}  // namespace

SimulatedWorld::SimulatedWorld(const Options& options)
    : gpu_admission_(options.settings),
      longest_grace_period_(options.longest_grace_period),
      makes_volume_claims_(options.makes_volume_claims),
      simulation_({.settings = options.settings,
                   .start = options.start,
                   .on_decision = [this](const Decision& decision) { Record(decision); },
                   .on_pod_gone =
                       [this](const Pod& pod) {
                         stored_.erase(pod.ref.Key());
                         binds_.erase(pod.ref.uid);
                         linker_.Remove(pod.ref);
                       },
                   .grace_period = [this](const Pod& pod) { return stored_.at(pod.ref.Key()).grace_period; }}),
      priority_classes_{{"system-cluster-critical", {.value = 2'000'000'000}},
                        {"system-node-critical", {.value = 2'000'001'000}}} {}

// Time for a victim to stop, then for the engine to gather its reports.
World::Pace SimulatedWorld::pace() const { return {.settle = longest_grace_period_ + std::chrono::seconds(2)}; }

std::string SimulatedWorld::Apply(const Json& object) {
  ObjectRef ref = IdentifyManifest(object).ref;
  const auto [entry, is_new] = stored_.try_emplace(ref.Key());
  Stored& stored = entry->second;
  if (!is_new) {
    Patch(ref, object);
    return stored.json;
  }
  stored.json = ref.kind == "Pod"                     ? PassWebhook(object, ref)
                : ref.kind == "PersistentVolumeClaim" ? volume_claims_.WithDefaultClass(object)
                                                      : object.Dump();
  stored.uid = ref.uid;
  if (stored.uid.empty()) {
    stored.uid = simulation_.NewUid();
    stored.json = WithMetadata(stored.json, "uid", stored.uid);
  }
  stored.created = ReadCreated(object);
  if (stored.created == Time{}) {
    simulation_.Skip(Duration(1));
    stored.created = simulation_.now();
    stored.json = WithMetadata(stored.json, "creationTimestamp", FormatTime(stored.created));
  }
  if (!ref.ns.empty()) AddNamespace(ref.ns);
  const Json json = parser_.Parse(stored.json);
  Store(json, ref, stored);
  if (makes_volume_claims_) AddVolumeClaims(json);
  return stored.json;
}

void SimulatedWorld::AddVolumeClaims(const Json& owner) {
  for (const std::string& text : VolumeClaimMaker::ClaimsOf(owner)) {
    JsonParser parser;
    const Json claim = parser.Parse(text);
    const ObjectRef ref = IdentifyManifest(claim).ref;
    // The claim of an ephemeral volume goes with its pod. Any other stays, and is used again.
    const auto* old = std::get_if<VolumeClaim>(simulation_.Find(ref));
    if (old != nullptr && (old->controller_uid.empty() || ReadControllerUid(claim).empty())) continue;
    Delete(ref);
    Apply(claim);
  }
}

std::string SimulatedWorld::PassWebhook(const Json& pod, const ObjectRef& ref) {
  // A pod from a dump of a cluster has had its chance.
  if (pod["metadata"]["resourceVersion"] || pod["spec"]["nodeName"]) return pod.Dump();
  std::optional<AdmittedPod> admitted;
  try {
    admitted = gpu_admission_.Admit(pod, ref.ns);
  } catch (const FieldError& error) {
    throw InputError(fmt::format("pod {} would be refused: {}", ref.Path(), error.Describe(pod)));
  }
  if (!admitted) return pod.Dump();
  if (!admitted->claim_template.empty()) {
    const Json claim_template = parser_.Parse(admitted->claim_template);
    simulation_.Set(FindKind(IdentifyManifest(claim_template).ref.kind)->read(claim_template));
  }
  return std::move(admitted->json);
}

void SimulatedWorld::Resume(const Object& object) {
  if (std::holds_alternative<Pod>(object)) stored_[RefOf(object).Key()].grace_period = longest_grace_period_;
  gpu_admission_.Set(object);
  linker_.Set(object);
}

void SimulatedWorld::Patch(const ObjectRef& object, const Json& patch) {
  const auto entry = stored_.find(object.Key());
  if (entry == stored_.end()) throw std::runtime_error(fmt::format("there is no {} {}", object.kind, object.Path()));
  Stored& stored = entry->second;
  stored.json = MergePatch(stored.json, patch.Dump());
  const Json merged = parser_.Parse(stored.json);
  try {
    Store(merged, object, stored);
  } catch (const FieldError& error) {
    throw std::runtime_error(error.Describe(merged));
  }
}

void SimulatedWorld::Store(const Json& json, const ObjectRef& ref, Stored& stored) {
  const Kind* kind = FindKind(ref.kind);
  if (kind == nullptr || kind->read == nullptr) return;
  Object object = json["metadata"]["resourceVersion"] ? ReadLeniently(*kind, json) : kind->read(json);
  // The text has the time in whole seconds, which would lose the order of creation.
  std::visit(
      [&](auto& each) {
        if constexpr (requires { each.created; }) each.created = stored.created;
      },
      object);
  AddDefaults(object);
  gpu_admission_.Set(object);

  if (Pod* pod = std::get_if<Pod>(&object)) {
    const int64_t grace = ReadCount(json["spec"]["terminationGracePeriodSeconds"]).value_or(30);
    stored.grace_period = std::min<Duration>(std::chrono::seconds(grace), longest_grace_period_);
    Admit(*pod, json["spec"]);
  }
  if (std::holds_alternative<StorageClass>(object)) volume_claims_.Track(json, stored.created);
  if (const auto* priority_class = std::get_if<PriorityClass>(&object)) priority_classes_[ref.name] = *priority_class;
  const auto rule = std::holds_alternative<DisruptionBudget>(object) ? ReadBudgetRule(json) : std::nullopt;
  linker_.Set(std::move(object));
  if (rule) simulation_.SetBudgetRule(ref, *rule);
}

void SimulatedWorld::SetLinked(Object object) {
  if (Pod* pod = std::get_if<Pod>(&object)) {
    const auto old = simulation_.pods().find(pod->ref.Path());
    if (old != simulation_.pods().end()) KeepProgress(old->second, *pod);
  } else if (const Object* old = simulation_.Find(RefOf(object))) {
    KeepProgress(*old, object);
  }
  simulation_.Set(std::move(object));
}

void SimulatedWorld::Admit(Pod& pod, const Json& spec) {
  if (spec["priority"]) return;
  const std::string_view name = spec["priorityClassName"].String();
  for (const auto& [class_name, priority_class] : priority_classes_) {
    if (name.empty() ? !priority_class.global_default : class_name != name) continue;
    pod.priority = priority_class.value;
    pod.may_preempt = pod.may_preempt && priority_class.may_preempt;
    return;
  }
  if (!name.empty()) notes_.insert(fmt::format("there is no PriorityClass {}, so its pods have priority 0", name));
}

void SimulatedWorld::AddNamespace(const std::string& name) {
  const ObjectRef ref{.kind = "Namespace", .name = name, .uid = "namespace-" + name};
  if (simulation_.Find(ref) != nullptr) return;
  Object ns = Namespace{.ref = ref};
  AddDefaults(ns);
  simulation_.Set(std::move(ns));
}

void SimulatedWorld::Delete(const ObjectRef& object) {
  if (object.kind == "Pod") return simulation_.DeletePod(object.Path());
  if (std::get_if<PriorityClass>(simulation_.Find(object)) != nullptr) priority_classes_.erase(object.name);
  if (const Object* known = simulation_.Find(object)) gpu_admission_.Remove(*known);
  stored_.erase(object.Key());
  simulation_.Remove(object);
  linker_.Remove(object);
}

void SimulatedWorld::Record(const Decision& decision) {
  if (const auto* bind = std::get_if<Bind>(&decision)) {
    binds_[bind->pod.uid] = *bind;
    events_.push_back({bind->pod, "Scheduled", fmt::format("assigned {} to {}", bind->pod.Path(), bind->node)});
  } else if (const auto* evict = std::get_if<Evict>(&decision)) {
    const auto pod = simulation_.pods().find(evict->pod.Path());
    evictions_.emplace_back(*evict, pod == simulation_.pods().end() ? "" : pod->second.node_name);
    events_.push_back({evict->pod, evict->reason, evict->message});
  } else if (const auto* waiting = std::get_if<ReportWaiting>(&decision)) {
    events_.push_back({waiting->pod, "FailedScheduling", waiting->message});
  } else if (const auto* notice = std::get_if<Notice>(&decision)) {
    events_.push_back({notice->about, notice->reason, notice->message});
  }
}

}  // namespace muster
