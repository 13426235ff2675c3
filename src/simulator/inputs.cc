#include "simulator/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <filesystem>
#include <map>
#include <utility>
#include <variant>

#include "objects/fields.h"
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

bool HasEnded(const Json& workload) {
  return std::ranges::any_of(std::array{"Complete", "Completed", "Succeeded", "Failed"}, [&](const char* type) {
    return FindCondition(workload["status"], type)["status"].String() == "True";
  });
}

// The key of the object that controls this one; empty if none does.
std::string OwnerKey(const Json& object, const std::string& ns) {
  for (const Json& owner : object["metadata"]["ownerReferences"].Items()) {
    if (!owner["controller"].Bool()) continue;
    const std::string_view version = owner["apiVersion"].String();
    return fmt::format("{}{}/{}/{}", version.substr(0, version.find('/') + 1), owner["kind"].String(), ns,
                       owner["name"].String());
  }
  return {};
}

class InputGatherer {
 public:
  explicit InputGatherer(std::string default_namespace) : default_namespace_(std::move(default_namespace)) {}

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

  void AddObject(const Source& source, const Json& json) {
    Manifest manifest = ReadManifest(json);
    ObjectRef& ref = manifest.ref;
    std::string text = manifest.kind == nullptr ? "" : json.Dump();
    if (!ref.ns.empty() && ref.ns != default_namespace_ && json["metadata"]["namespace"].String().empty()) {
      ref.ns = default_namespace_;
      if (!text.empty()) text = WithMetadata(text, "namespace", ref.ns);
    }
    if (const std::string owner = OwnerKey(json, ref.ns); !owner.empty()) owners_[ref.Key()] = owner;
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
    if (manifest.kind->expand != nullptr) NoteWorkload(source, manifest, text);
    const bool referred_to = ref.kind == "Namespace" || manifest.kind->name == "PriorityClass" ||
                             manifest.kind->name == "PodGroup" || manifest.kind->name == "ResourceClass";
    (referred_to ? first_items_ : inputs_.items).push_back({.json = std::move(text)});
  }

  void NotePod(const Pod& pod, const ObjectRef& ref, const Json& json) {
    ReadCount(json["spec"]["terminationGracePeriodSeconds"]);
    json["spec"]["priorityClassName"].String();
    pod_keys_.push_back(ref.Key());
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

  void NoteWorkload(const Source& source, const Manifest& manifest, const std::string& text) {
    Workload& workload = workloads_.emplace_back(Workload{source, manifest.ref, inputs_.items.size()});
    for (const ExpandedPod& expanded : manifest.kind->expand(pod_parser_.Parse(text))) {
      const Json json = pod_parser_.Parse(expanded.json);
      try {
        const Pod pod = std::get<Pod>(*ReadManifest(json).object);
        workload.pod_keys.push_back(pod.ref.Key());
        workload.scheduler_names.insert(pod.scheduler_name);
      } catch (const FieldError& error) {
        throw InputError(fmt::format("{}: a pod of {}: {}", source.Where(), manifest.ref.Path(), error.Describe(json)));
      }
    }
  }

  void ClaimPods(Workload& workload) {
    const std::string key = workload.ref.Key();
    const auto owner = owners_.find(key);
    if (with_pods_.contains(key) || HasEnded(workload.source.json) ||
        (owner != owners_.end() && sources_.contains(owner->second))) {
      inputs_.items[workload.item].create_pods = false;
      return;
    }
    inputs_.scheduler_names.merge(workload.scheduler_names);
    for (const std::string& pod : workload.pod_keys) {
      const auto [first, added] = sources_.emplace(pod, workload.source);
      if (added) continue;
      throw InputError(fmt::format("{}: {} would create pod {}, a name that is already taken at {}",
                                   workload.source.Where(), workload.ref.Path(), pod.substr(pod.rfind('/') + 1),
                                   first->second.Where()));
    }
  }

  std::string default_namespace_;
  Inputs inputs_;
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

Inputs GatherInputs(const std::vector<Document>& documents, const std::string& default_namespace) {
  InputGatherer gatherer(default_namespace);
  for (const Document& document : documents) gatherer.AddDocument(document);
  return std::move(gatherer).Finish();
}

}  // namespace muster
