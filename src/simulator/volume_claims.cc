#include "simulator/volume_claims.h"

#include <fmt/format.h>

#include <algorithm>

#include "objects/fields.h"
#include "objects/workloads/pod_maker.h"
#include "simulator/manifest.h"
#include "simulator/merge_patch.h"

namespace muster {
namespace {

std::string ClaimFromTemplate(const Json& claim_template, const std::string& ns, const std::string& name) {
  const std::string claim =
      MergePatch(claim_template.Dump(), R"({"apiVersion": "v1", "kind": "PersistentVolumeClaim"})");
  return WithMetadata(WithMetadata(claim, "namespace", ns), "name", name);
}

std::vector<std::string> EphemeralClaims(const Json& pod, const ObjectRef& ref) {
  std::vector<std::string> claims;
  for (const Json& volume : pod["spec"]["volumes"].Items()) {
    if (!volume["ephemeral"]) continue;
    const std::string claim = ClaimFromTemplate(Required(volume["ephemeral"], "volumeClaimTemplate"), ref.ns,
                                                fmt::format("{}-{}", ref.name, volume["name"].String()));
    const std::string owner = fmt::format(R"({{"apiVersion":"v1","kind":"Pod","name":{},"uid":{},"controller":true}})",
                                          QuoteJson(ref.name), QuoteJson(ref.uid));
    claims.push_back(MergePatch(claim, fmt::format(R"({{"metadata":{{"ownerReferences":[{}]}}}})", owner)));
  }
  return claims;
}

std::vector<std::string> StatefulSetClaims(const Json& set, const Manifest& manifest) {
  std::vector<std::string> claims;
  JsonParser parser;
  for (const ExpandedPod& pod : manifest.kind->expand(set)) {
    const std::string pod_name(parser.Parse(pod.json)["metadata"]["name"].String());
    for (const Json& each : set["spec"]["volumeClaimTemplates"].Items()) {
      claims.push_back(
          ClaimFromTemplate(each, manifest.ref.ns, fmt::format("{}-{}", each["metadata"]["name"].String(), pod_name)));
    }
  }
  return claims;
}

}  // namespace

void VolumeClaimMaker::Track(const Json& storage_class, Time created) {
  const std::string name(storage_class["metadata"]["name"].String());
  default_classes_.erase(name);
  if (storage_class["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"].Scalar() == "true")
    default_classes_[name] = created;
}

std::string VolumeClaimMaker::WithDefaultClass(const Json& claim) const {
  if (default_classes_.empty() || claim["spec"]["storageClassName"] || claim["metadata"]["resourceVersion"])
    return claim.Dump();
  const auto newest = std::ranges::max_element(default_classes_, {}, [](const auto& item) { return item.second; });
  return MergePatch(claim.Dump(), fmt::format(R"({{"spec":{{"storageClassName":{}}}}})", QuoteJson(newest->first)));
}

std::vector<std::string> VolumeClaimMaker::ClaimsOf(const Json& object) {
  if (object["metadata"]["resourceVersion"]) return {};
  const Manifest manifest = IdentifyManifest(object);
  if (manifest.ref.kind == "Pod") return EphemeralClaims(object, manifest.ref);
  if (manifest.ref.kind == "apps/StatefulSet") return StatefulSetClaims(object, manifest);
  return {};
}

}  // namespace muster
