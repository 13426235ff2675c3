#include "objects/api.h"
#include "objects/dra/parts.h"
#include "objects/dra/versions.h"

namespace muster {
namespace {

DeviceClass ReadDeviceClass(const Json& object) {
  const Json spec = object["spec"];
  return {.ref = ReadClusterRef("resource.k8s.io/DeviceClass", object),
          .created = ReadCreated(object),
          .selectors = ReadCelSelectors(spec["selectors"]),
          .config = ReadDeviceConfig(spec["config"]),
          .extended_resource = std::string(spec["extendedResourceName"].String())};
}

DeviceTaintRule ReadDeviceTaintRule(const Json& object) {
  const Json selector = object["spec"]["deviceSelector"];
  return {.ref = ReadClusterRef("resource.k8s.io/DeviceTaintRule", object),
          .taint = selector ? ReadDeviceTaint(object["spec"]["taint"]) : std::nullopt,
          .devices = {std::string(selector["driver"].String()), std::string(selector["pool"].String()),
                      std::string(selector["device"].String())},
          .device_class = std::string(selector["deviceClassName"].String()),
          .selectors = ReadCelSelectors(selector["selectors"])};
}

ClaimTemplate ReadClaimTemplate(const Json& object) {
  ClaimTemplate read{.ref = ReadNamespacedRef("resource.k8s.io/ResourceClaimTemplate", object)};
  Required(Required(object, "spec"), "spec");
  ReadClaimSpec(object["spec"], read.claim);
  return read;
}

Kind DraKind(std::string_view name, std::string_view plural, bool namespaced) {
  return {.group = "resource.k8s.io",
          .versions = {kDraVersions.begin(), kDraVersions.end()},
          .name = name,
          .plural = plural,
          .namespaced = namespaced};
}

}  // namespace

Api DraApi() {
  Kind claims = DraKind("ResourceClaim", "resourceclaims", /*namespaced=*/true);
  claims.salvage = [](const Json& object, Object& blank) { ReadClaimState(object, std::get<ResourceClaim>(blank)); };
  Kind taint_rules = DraKind("DeviceTaintRule", "devicetaintrules", /*namespaced=*/false);
  taint_rules.versions = {"v1", "v1beta2", "v1alpha3"};
  return {.kinds = {Readable<ReadResourceClaim>(claims), Readable<ReadDeviceTaintRule>(taint_rules),
                    Readable<ReadResourceSlice>(DraKind("ResourceSlice", "resourceslices", /*namespaced=*/false)),
                    Readable<ReadDeviceClass>(DraKind("DeviceClass", "deviceclasses", /*namespaced=*/false)),
                    Readable<ReadClaimTemplate>(
                        DraKind("ResourceClaimTemplate", "resourceclaimtemplates", /*namespaced=*/true))}};
}

}  // namespace muster
