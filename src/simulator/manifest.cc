#include "simulator/manifest.h"

#include <string>

#include "objects/fields.h"
#include "simulator/budgets.h"

namespace muster {

Manifest IdentifyManifest(const Json& json) {
  if (json.type() != Json::Type::kObject) json.Fail("expected a Kubernetes object, with apiVersion and kind");
  const std::string_view name = Required(json, "kind").String();
  const std::string_view version = Required(json, "apiVersion").String();
  if (const Kind* kind = FindKind(version, name)) {
    return {kind, (kind->namespaced ? ReadNamespacedRef : ReadClusterRef)(kind->QualifiedName(), json)};
  }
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
