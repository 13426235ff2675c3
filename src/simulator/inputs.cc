#include "simulator/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <filesystem>
#include <map>
#include <utility>
#include <variant>

#include "objects/fields.h"
#include "objects/gpus/pod_gpus.h"
#include "objects/own_keys.h"
#include "simulator/manifest.h"
#include "simulator/merge_patch.h"

namespace muster {
namespace {

std::vector<std::string> FilesAt(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    const fs::path extension = it->path().extension();
    if (it->path().filename().string().starts_with('.')) {
      it.disable_recursion_pending();
    } else if (extension == ".yaml" || extension == ".yml" || extension == ".json") {
      files.push_back(it->path().string());
    }
  }
  if (error) throw InputError(fmt::format("{}: {}", path, error.message()));
  if (files.empty()) throw InputError(path + ": the folder has no .yaml, .yml or .json file");
  std::ranges::sort(files);
  return files;
}

// The API server refuses such a pod, where the engine would round up.
void RefuseFractionalDevices(const Json& pod) {
  for (const Json& container : ContainersOf(pod["spec"])) {
    for (const char* list : {"requests", "limits"}) {
      for (const auto& [name, amount] : container["resources"][list].Fields()) {
        const bool extended = name.find('/') != std::string::npos && name.find("kubernetes.io/") == std::string::npos;
        const int64_t milli = ParseMilliQuantity(amount.Scalar()).value_or(0);
        if (!extended || milli % 1000 == 0 || milli >= kMaxAmount) continue;
        amount.Fail(
            fmt::format("must be a whole number{}",
                        name == kGpu ? "; for a share of a GPU, use the annotation muster.dev/gpu-fraction" : ""));
      }
    }
  }
}

// The merge patch that resumes a suspended workload; empty if it is not suspended.
std::string_view ResumingPatch(const Json& workload) {
  if (workload["spec"]["suspend"].Scalar() == "true") return R"({"spec": {"suspend": false}})";
  if (workload["spec"]["runPolicy"]["suspend"].Scalar() == "true")
    return R"({"spec": {"runPolicy": {"suspend": false}}})";
  return {};
}

// A valid way in which a workload is less of a gang than its author meant. Empty if there is none.
std::string_view GangSlip(const Json& workload, const Pod& pod) {
  if (pod.links && !pod.links->owner.empty()) return {};  // A Job or StatefulSet lends its pods its labels and size.
  const Membership* member = pod.membership.get();
  if (member == nullptr && Metadata(workload["metadata"]).Either("muster.dev/gang"))
    return "has muster.dev/gang on itself, where it does nothing; put it on the pod template";
  if (member != nullptr && member->group.kind == "muster.dev/gang" && !member->min_members && member->workload.empty())
    return "has no muster.dev/min-members, so on a cluster its first pods may start before the rest exist";
  return {};
}

class InputGatherer {
 public:
  InputGatherer(std::string default_namespace, SuspendedWork suspended, Blueprints blueprints)
      : default_namespace_(std::move(default_namespace)), suspended_(suspended), blueprints_(std::move(blueprints)) {}

  void AddDocument(const Document& document) {
    try {
      Add({&document, document.root()}, {});
    } catch (const FieldError& error) {
      document.Fail(error);
    }
  }

  Inputs Finish() && {
    for (const std::string& pod : pod_keys_) {
      // The count ends a cycle of owners.
      std::string key = pod;
      for (size_t hops = 0; owners_.contains(key) && hops < kMaxNesting; ++hops) with_pods_.insert(key = owners_[key]);
    }
    for (Workload& workload : workloads_) {
      if (workload.derives) NoteDerived(workload);
    }
    for (Workload& workload : workloads_) ClaimPods(workload);
    for (const auto& [kind, skipped] : skipped_) {
      const auto& [first, count] = skipped;
      inputs_.notes.push_back(fmt::format("{}: skipped {}{}, a kind that Muster does not read", first.Where(), kind,
                                          count > 1 ? fmt::format(" (and {} more)", count - 1) : ""));
    }
    inputs_.items.insert(inputs_.items.begin(), first_items_.begin(), first_items_.end());
    return std::move(inputs_);
  }

 private:
  struct Source {
    const Document* document;
    Json json;
    std::string Where() const { return document->Where(json); }
  };
  struct Workload {
    Source source;
    ObjectRef ref;
    size_t item;
    std::vector<std::string> pod_keys;
    std::set<std::string> scheduler_names;
    std::string_view slip;
    bool names_nodes = false;
    bool derives = false;  // Its controller creates other workloads, not pods.
  };

  // The API server leaves the type out of the items of a list such as PodList; `list` supplies it.
  void Add(const Source& source, const Json& list) {
    const Json& json = source.json;
    const bool object = json.type() == Json::Type::kObject;
    if (json.type() == Json::Type::kArray ||
        (object && json["kind"].String().ends_with("List") && !json["metadata"]["name"])) {
      for (const Json& item : (object ? json["items"] : json).Items())
        Add({source.document, item}, object ? json : Json());
      return;
    }
    const std::string_view list_kind = list["kind"].String("List");
    if (!object || json["kind"] || list_kind == "List") return AddObject(source, json);

    const std::string kind = boost::json::serialize(list_kind.substr(0, list_kind.rfind("List")));
    const Json typed = typed_parser_.Parse(
        MergePatch(json.Dump(), fmt::format(R"({{"apiVersion":{},"kind":{}}})", list["apiVersion"].Dump(), kind)));
    try {
      AddObject(source, typed);
    } catch (const FieldError& error) {
      json.Fail(error.Describe(typed));
    }
  }

  // Nothing for a malformed object that a cluster holds.
  std::optional<Manifest> ReadStrictly(const Source& source, const Json& json) {
    const Manifest named = IdentifyManifest(json);
    try {
      return ReadManifest(json);
    } catch (const FieldError& error) {
      if (!json["metadata"]["resourceVersion"]) throw;
      inputs_.notes.push_back(fmt::format("{}: {} {} is malformed, and is read as the scheduler would: {}",
                                          source.Where(), named.kind->name, named.ref.Path(), error.Describe(json)));
      return std::nullopt;
    }
  }

  void AddObject(const Source& source, const Json& json) {
    std::optional<Manifest> read = ReadStrictly(source, json);
    const bool sound = read.has_value();
    Manifest manifest = sound ? std::move(*read) : IdentifyManifest(json);
    if (!sound && manifest.kind->read != nullptr) manifest.object = ReadLeniently(*manifest.kind, json);
    ObjectRef& ref = manifest.ref;
    std::string text = manifest.kind == nullptr ? "" : json.Dump();
    if (!ref.ns.empty() && ref.ns != default_namespace_ && json["metadata"]["namespace"].String().empty()) {
      ref.ns = default_namespace_;
      if (!text.empty()) text = WithMetadata(text, "namespace", ref.ns);
    }
    if (const ObjectRef owner = ReadController(json["metadata"], ref.ns); !owner.empty())
      owners_[ref.Key()] = owner.Key();
    NoteMisspeltKeys(source, json);
    if (manifest.kind == nullptr) {
      ++skipped_.try_emplace(fmt::format("{} {}", json["apiVersion"].String(), json["kind"].String()), source, 0)
            .first->second.second;
      return;
    }
    if (json["metadata"]["name"].String().empty()) {
      ref.name += fmt::format("{:05}", ++generated_names_);
      text = WithMetadata(text, "name", ref.name);
    }
    if (const auto [first, added] = sources_.emplace(ref.Key(), source); !added) {
      json["metadata"]["name"].Fail(
          fmt::format("{} {} is already defined at {}", manifest.kind->name, ref.Path(), first->second.Where()));
    }
    inputs_.latest = std::max(inputs_.latest, ReadCreated(json));

    if (const Pod* pod = manifest.object ? std::get_if<Pod>(&*manifest.object) : nullptr) NotePod(*pod, ref, json);
    const Group* group = manifest.object ? std::get_if<Group>(&*manifest.object) : nullptr;
    if (group != nullptr && !group->admitted_by.empty()) inputs_.scheduler_names.insert(group->admitted_by);
    if (sound && (manifest.kind->expand != nullptr || manifest.kind->derive != nullptr))
      NoteWorkload(source, manifest, text);
    if (manifest.kind->blueprint) blueprints_[ref.Key()] = text;
    const bool referred_to = manifest.kind->blueprint || ref.kind == "Namespace" ||
                             manifest.kind->name == "PriorityClass" || manifest.kind->name == "PodGroup" ||
                             manifest.kind->name == "ResourceClass" || manifest.kind->name == "StorageClass";
    (referred_to ? first_items_ : inputs_.items).push_back({.json = std::move(text), .create_pods = sound});
  }

  // Once for each key, as a dump repeats it in every pod.
  void NoteMisspeltKeys(const Source& source, const Json& json) {
    constexpr size_t kMostNoted = 20;
    for (const OwnKey& key : FindOwnKeys(json)) {
      if (!key.known() && misspelt_keys_.size() < kMostNoted && misspelt_keys_.emplace(key.key).second)
        inputs_.notes.push_back(fmt::format("{}: {}", source.Where(), key.Warning()));
    }
  }

  void NotePod(const Pod& pod, const ObjectRef& ref, const Json& json) {
    ReadCount(json["spec"]["terminationGracePeriodSeconds"]);
    json["spec"]["priorityClassName"].String();
    RefuseFractionalDevices(json);
    pod_keys_.push_back(ref.Key());
    if (pod.finished() || !pod.node_name.empty()) NoteNoPod(ref, pod.finished() ? "has ended" : kNamesNode);
    if (pod.node_name.empty() && !pod.finished()) inputs_.scheduler_names.insert(pod.scheduler_name);
    inputs_.latest = std::max(inputs_.latest, pod.scheduled.value_or(Time{}));
    if (pod.membership) {
      for (const ObjectRef& gang : {pod.membership->group, pod.membership->workload})
        with_pods_.insert(ObjectRef{gang.kind, ref.ns, gang.name}.Key());
    }
    // `kubectl get deployments,pods` leaves out the ReplicaSet between them.
    const auto owner = owners_.find(ref.Key());
    if (owner == owners_.end() || !owner->second.starts_with("apps/ReplicaSet/") ||
        !pod.labels.Find("pod-template-hash"))
      return;
    const std::string name = owner->second.substr(owner->second.rfind('/') + 1);
    with_pods_.insert(ObjectRef{"apps/Deployment", ref.ns, name.substr(0, name.rfind('-'))}.Key());
  }

  void NoteWorkload(const Source& source, const Manifest& manifest, std::string& text) {
    if (const std::string_view patch = ResumingPatch(source.json); !patch.empty()) {
      const bool resumes = suspended_ == SuspendedWork::kResumes;
      if (resumes) text = MergePatch(text, patch);
      inputs_.notes.push_back(fmt::format("{}: {} is suspended, {}", source.Where(), manifest.ref.Path(),
                                          resumes ? "and is tried as if it were resumed" : "so it has no pods"));
    }
    Workload& workload = workloads_.emplace_back(Workload{source, manifest.ref, inputs_.items.size()});
    workload.derives = manifest.kind->derive != nullptr;
    if (!workload.derives) NotePods(manifest.kind->expand(pod_parser_.Parse(text)), workload);
  }

  void NotePods(const std::vector<ExpandedPod>& pods, Workload& workload) {
    const Source& source = workload.source;
    for (const ExpandedPod& expanded : pods) {
      const Json json = pod_parser_.Parse(expanded.json);
      try {
        const Pod pod = std::get<Pod>(*ReadManifest(json).object);
        RefuseFractionalDevices(json);
        if (workload.slip.empty()) workload.slip = GangSlip(source.json, pod);
        workload.names_nodes = workload.names_nodes || !pod.node_name.empty();
        workload.pod_keys.push_back(pod.ref.Key());
        workload.scheduler_names.insert(pod.scheduler_name);
      } catch (const FieldError& error) {
        throw InputError(fmt::format("{}: a pod of {}: {}", source.Where(), workload.ref.Path(), error.Describe(json)));
      }
    }
  }

  // Comes last, as a blueprint or what the workload has already made may be anywhere in the input.
  void NoteDerived(Workload& workload) {
    const std::string key = workload.ref.Key();
    if (with_pods_.contains(key) || HasEnded(workload.source.json)) return;
    if (std::ranges::any_of(owners_, [&](const auto& owned) { return owned.second == key; })) {
      with_pods_.insert(key);
      sources_.erase(key);  // So that the workloads that it has made create the pods.
      return;
    }
    JsonParser parser;
    for (const std::string& text : DerivedFrom(workload)) {
      const Json json = parser.Parse(text);
      try {
        const Manifest derived = ReadManifest(json);
        if (with_pods_.contains(derived.ref.Key())) with_pods_.insert(key);
        NotePods(derived.pods, workload);
      } catch (const FieldError& error) {
        throw InputError(fmt::format("{}: the {} of {}: {}", workload.source.Where(), json["kind"].String(),
                                     workload.ref.Path(), error.Describe(json)));
      }
    }
  }

  std::vector<std::string> DerivedFrom(const Workload& workload) {
    Inputs::Item& item = inputs_.items[workload.item];
    const Json json = typed_parser_.Parse(item.json);
    try {
      return FindKind(workload.ref.kind)->derive(json, blueprints_);
    } catch (const FieldError& error) {
      const std::string fault =
          fmt::format("{}: {}: {}", workload.source.Where(), workload.ref.Path(), error.Describe(json));
      if (!json["metadata"]["resourceVersion"]) throw InputError(fault);
      inputs_.notes.push_back(fault + "; it is left with no pods");
      item.create_pods = false;
      return {};
    }
  }

  void NoteNoPod(const ObjectRef& ref, std::string_view why) {
    if (inputs_.why_no_pod.empty())
      inputs_.why_no_pod = fmt::format("{} {} {}", ref.kind.substr(ref.kind.find('/') + 1), ref.Path(), why);
  }

  void ClaimPods(Workload& workload) {
    const std::string key = workload.ref.Key();
    const auto owner = owners_.find(key);
    if (with_pods_.contains(key) || HasEnded(workload.source.json) ||
        (owner != owners_.end() && sources_.contains(owner->second))) {
      inputs_.items[workload.item].create_pods = false;
      return NoteNoPod(workload.ref,
                       HasEnded(workload.source.json) ? "has ended, by its status" : "has its pods already");
    }
    if (workload.pod_keys.empty()) NoteNoPod(workload.ref, "asks for 0 pods");
    if (workload.names_nodes) NoteNoPod(workload.ref, kNamesNode);
    if (!workload.slip.empty() && workload.pod_keys.size() > 1)
      inputs_.notes.push_back(fmt::format("{}: {} {}", workload.source.Where(), workload.ref.Path(), workload.slip));
    inputs_.scheduler_names.merge(workload.scheduler_names);
    for (const std::string& pod : workload.pod_keys) {
      const auto [first, added] = sources_.emplace(pod, workload.source);
      if (added) continue;
      throw InputError(fmt::format("{}: {} would create pod {}, a name that is already taken at {}",
                                   workload.source.Where(), workload.ref.Path(), pod.substr(pod.rfind('/') + 1),
                                   first->second.Where()));
    }
  }

  static constexpr std::string_view kNamesNode = "sets nodeName, which bypasses every scheduler";

  std::string default_namespace_;
  SuspendedWork suspended_;
  Blueprints blueprints_;
  Inputs inputs_;
  std::set<std::string> misspelt_keys_;
  std::vector<Inputs::Item> first_items_;
  std::vector<Workload> workloads_;
  std::map<std::string, std::pair<Source, int>> skipped_;  // The first of each kind, and how many.
  int generated_names_ = 0;
  JsonParser typed_parser_;
  JsonParser pod_parser_;
  // These hold ObjectRef::Key.
  std::map<std::string, Source> sources_;
  std::map<std::string, std::string> owners_;
  std::vector<std::string> pod_keys_;
  std::set<std::string> with_pods_;
};

}  // namespace

std::vector<Document> ReadDocuments(const std::vector<std::string>& paths) {
  std::vector<Document> documents;
  for (const std::string& path : paths) {
    for (const std::string& file : FilesAt(path)) {
      const std::vector<Document> more = ParseDocuments(ReadTextFile(file), file == "-" ? "<stdin>" : file);
      documents.insert(documents.end(), more.begin(), more.end());
    }
  }
  return documents;
}

Inputs GatherInputs(const std::vector<Document>& documents, const std::string& default_namespace,
                    SuspendedWork suspended, Blueprints blueprints) {
  InputGatherer gatherer(default_namespace, suspended, std::move(blueprints));
  for (const Document& document : documents) gatherer.AddDocument(document);
  return std::move(gatherer).Finish();
}

}  // namespace muster
