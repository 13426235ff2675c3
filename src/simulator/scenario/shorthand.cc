#include "simulator/scenario/shorthand.h"

#include <fmt/format.h>

#include <boost/json.hpp>

#include "objects/fields.h"
#include "simulator/merge_patch.h"
#include "simulator/scenario/names.h"

namespace muster {
namespace {

namespace bj = boost::json;

std::string QuantityOr(const Json& value, const char* otherwise) { return value ? value.Scalar() : otherwise; }

// Adds the entry's own `labels`, `annotations` and `spec`.
std::string WithExtras(const bj::object& manifest, const Json& entry) {
  const auto or_empty = [&](const char* key) { return entry[key] ? entry[key].Dump() : "{}"; };
  return MergePatch(bj::serialize(manifest),
                    fmt::format(R"({{"metadata":{{"labels":{},"annotations":{}}},"spec":{}}})", or_empty("labels"),
                                or_empty("annotations"), or_empty("spec")));
}

bj::object PodMetadata(const Json& entry, const std::string& name, size_t count) {
  bj::object labels;
  bj::object annotations;
  if (entry["queue"]) labels["muster.dev/queue"] = ReadText(entry["queue"]);
  if (entry["gang"]) {
    labels["muster.dev/gang"] = ReadText(entry["gang"]);
    annotations["muster.dev/min-members"] = fmt::to_string(ReadCount(entry["min"]).value_or(count));
  }
  const std::string path = PodPath(name);
  const size_t slash = path.find('/');
  bj::object metadata{{"name", path.substr(slash + 1)},
                      {"namespace", path.substr(0, slash)},
                      {"labels", labels},
                      {"annotations", annotations}};
  if (entry["owned"].Bool()) {
    const bj::object owner{
        {"apiVersion", "apps/v1"}, {"kind", "StatefulSet"}, {"name", "owner"}, {"uid", "owner"}, {"controller", true}};
    metadata["ownerReferences"].emplace_array().push_back(owner);
  }
  return metadata;
}

bj::object PodSpec(const Json& entry) {
  bj::object limits;
  if (entry["gpus"]) limits[kGpu] = entry["gpus"].Scalar();
  if (entry["cpu"]) limits[kCpu] = entry["cpu"].Scalar();
  if (entry["memory"]) limits[kMemory] = entry["memory"].Scalar();
  bj::object spec{{"schedulerName", "muster"}};
  spec["containers"].emplace_array().push_back(bj::object{
      {"name", "main"}, {"image", "none"}, {"resources", bj::object{{"requests", limits}, {"limits", limits}}}});
  return spec;
}

}  // namespace

std::vector<std::string> ExpandNodeShorthand(const Json& entry) {
  RefuseUnknownKeys(entry, {"name", "gpus", "cpu", "memory", "labels", "annotations", "spec"});
  const bj::object resources{{kGpu, QuantityOr(entry["gpus"], "8")},
                             {kCpu, QuantityOr(entry["cpu"], "128")},
                             {kMemory, QuantityOr(entry["memory"], "1Ti")},
                             {kPods, "110"}};
  bj::object status{{"capacity", resources}, {"allocatable", resources}};
  status["conditions"].emplace_array().push_back(bj::object{{"type", "Ready"}, {"status", "True"}});
  std::vector<std::string> manifests;
  for (const std::string& name : ReadNames(Required(entry, "name"))) {
    const bj::object metadata{{"name", name}, {"labels", bj::object{{"kubernetes.io/hostname", name}}}};
    manifests.push_back(
        WithExtras({{"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", metadata}, {"status", status}}, entry));
  }
  return manifests;
}

std::vector<std::string> ExpandPodShorthand(const Json& entry) {
  RefuseUnknownKeys(entry, {"name", "gpus", "cpu", "memory", "gang", "min", "queue", "priority", "node", "owned",
                            "labels", "annotations", "spec"});
  std::vector<std::string> manifests;
  bj::object spec = PodSpec(entry);
  // A real API server takes a priority only from a class.
  if (const auto priority = ReadCount(entry["priority"], -1'000'000'000)) {
    const std::string name = fmt::format("priority-{}", *priority);
    spec["priorityClassName"] = name;
    manifests.push_back(bj::serialize(bj::object{{"apiVersion", "scheduling.k8s.io/v1"},
                                                 {"kind", "PriorityClass"},
                                                 {"metadata", bj::object{{"name", name}}},
                                                 {"value", *priority}}));
  }
  const std::vector<std::string> names = ReadNames(Required(entry, "name"));
  const std::vector<std::string> nodes = ReadNames(entry["node"]);
  for (size_t i = 0; i < names.size(); ++i) {
    if (!nodes.empty()) spec["nodeName"] = nodes[i % nodes.size()];
    const bj::object metadata = PodMetadata(entry, names[i], names.size());
    manifests.push_back(
        WithExtras({{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", metadata}, {"spec", spec}}, entry));
  }
  return manifests;
}

std::vector<std::string> ExpandCopies(const Json& manifest) {
  std::vector<std::string> manifests;
  for (const std::string& name : ReadNames(Required(Required(manifest, "metadata"), "name"))) {
    manifests.push_back(WithMetadata(manifest.Dump(), "name", name));
  }
  return manifests;
}

std::string ResolveTimes(std::string json, Time now) {
  constexpr std::string_view kMark = "\"now";
  for (size_t at = json.find(kMark); at != std::string::npos; at = json.find(kMark, at + 1)) {
    const size_t sign = at + kMark.size();
    const size_t end = json.find('"', sign);
    if (json[sign] != '+' && json[sign] != '-') continue;
    if (const auto offset = ParseDuration(std::string_view(json).substr(sign + 1, end - sign - 1))) {
      json.replace(at + 1, end - at - 1, FormatTime(json[sign] == '+' ? now + *offset : now - *offset));
    }
  }
  return json;
}

}  // namespace muster
