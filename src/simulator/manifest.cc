#include "simulator/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "objects/fields.h"
#include "simulator/budgets.h"

namespace muster {

namespace {

// Other kinds are skipped, but one that can only be a slip must not go missing from the result.
void RefuseMistypedKind(const Json& json) {
  const std::string_view name = json["kind"].String();
  if (name.empty() || !std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0; })) {
    json["kind"].Fail("expected the name of a kind, such as Pod, found " + json["kind"].Dump());
  }
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const auto resembles = [&](std::string_view known) { return std::ranges::equal(name, known, {}, lower, lower); };
  if (name != "List" && resembles("List")) json["kind"].Fail("write it as List");
  const std::string_view version = json["apiVersion"].String();
  const size_t slash = version.find('/');
  for (const Kind& kind : AllKinds()) {
    if (!resembles(kind.name) || (slash != std::string_view::npos && version.substr(0, slash) != kind.group)) continue;
    json["kind"].Fail(fmt::format("{} has no kind {}; did you mean {} in {}{}{}?", version, name, kind.name, kind.group,
                                  kind.group.empty() ? "" : "/", kind.versions.front()));
  }
}

}  // namespace

Manifest IdentifyManifest(const Json& json) {
  if (json.type() != Json::Type::kObject) json.Fail("expected a Kubernetes object, with apiVersion and kind");
  const std::string_view name = Required(json, "kind").String();
  const std::string_view version = Required(json, "apiVersion").String();
  if (const Kind* kind = FindKind(version, name)) {
    return {kind, (kind->namespaced ? ReadNamespacedRef : ReadClusterRef)(kind->QualifiedName(), json)};
  }
  RefuseMistypedKind(json);
  return {.ref = {.kind = std::string(version.substr(0, version.find('/') + 1)) + std::string(name),
                  .ns = std::string(ReadNamespace(json)),
                  .name = std::string(json["metadata"]["name"].String())}};
}

Manifest ReadManifest(const Json& json) {
  Manifest manifest = IdentifyManifest(json);
  if (manifest.kind == nullptr) return manifest;
  if (manifest.kind->read != nullptr) manifest.object = manifest.kind->read(json);
  if (manifest.kind->expand != nullptr) manifest.pods = manifest.kind->expand(json);
  if (manifest.object && std::holds_alternative<DisruptionBudget>(*manifest.object)) ReadBudgetRule(json);
  return manifest;
}

}  // namespace muster
