#pragma once

// Reads manifests that tests write as YAML.

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "formats/document.h"
#include "objects/kinds.h"

namespace muster {

// A pod template that asks for one GPU.
inline constexpr std::string_view kGpuTemplate =
    "{spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}";

// An object named `x`. In `body`, each `$T` stands for kGpuTemplate.
inline std::string Yaml(std::string_view api_version, std::string_view kind, std::string body,
                        std::string_view metadata = "") {
  for (size_t at = body.find("$T"); at != std::string::npos; at = body.find("$T")) body.replace(at, 2, kGpuTemplate);
  return fmt::format("apiVersion: {}\nkind: {}\nmetadata: {{name: x, {}}}\n{}\n", api_version, kind, metadata, body);
}

inline std::string PodYaml(std::string_view metadata, std::string_view spec = "") {
  return Yaml("v1", "Pod", fmt::format("spec: {{containers: [{{name: main}}], {}}}", spec), metadata);
}

// Calls `use(kind, object)`. Throws InputError as a user would see it.
template <typename Use>
auto WithManifest(std::string_view yaml, Use use) {
  const Document document = ParseDocuments(yaml, "in.yaml").at(0);
  const Json root = document.root();
  const Kind* kind = FindKind(root["apiVersion"].String(), root["kind"].String());
  if (kind == nullptr) throw std::invalid_argument("unknown kind");
  try {
    return use(*kind, root);
  } catch (const FieldError& error) {
    document.Fail(error);
  }
}

template <typename T>
T ReadAs(std::string_view yaml) {
  return std::get<T>(WithManifest(yaml, [](const Kind& kind, const Json& root) { return kind.read(root); }));
}

template <typename T>
T ReadLenientlyAs(std::string_view yaml) {
  return std::get<T>(WithManifest(yaml, ReadLeniently));
}

inline std::vector<ExpandedPod> ExpandYaml(std::string_view yaml) {
  return WithManifest(yaml, [](const Kind& kind, const Json& root) { return kind.expand(root); });
}

// Each role as `name=minimum`, with `+` after a late one.
inline std::string RoleSummary(const std::vector<Role>& roles) {
  std::string text;
  for (const Role& role : roles) {
    text +=
        fmt::format("{}{}={}{}", text.empty() ? "" : " ", role.name, role.min_members, role.late_template ? "+" : "");
  }
  return text;
}

// Each subgroup as `name=NEEDEDxSIZE`, then its required level after `@`, `!` if it is exclusive, and its children.
inline std::string TreeSummary(const std::vector<SubgroupPolicy>& subgroups) {
  std::string text;
  for (const SubgroupPolicy& each : subgroups) {
    text += fmt::format("{}{}={}x{}", text.empty() ? "" : " ", each.name, each.min_subgroups, each.size);
    if (!each.topology.required_level.empty()) text += '@' + each.topology.required_level;
    if (each.exclusive) text += '!';
    if (!each.children.empty()) text += fmt::format("({} of {})", each.min_children, TreeSummary(each.children));
  }
  return text;
}

}  // namespace muster
