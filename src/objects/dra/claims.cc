#include <algorithm>

#include "objects/core/constraints.h"
#include "objects/dra/parts.h"
#include "objects/fields.h"
#include "objects/gpus/pod_gpus.h"
#include "objects/selectors.h"

namespace muster {
namespace {

NamedAmounts ReadNamedAmounts(const Json& mapping) {
  NamedAmounts amounts;
  for (const auto& [name, value] : mapping.Fields()) amounts.emplace_back(name, ReadNanos(value).value_or(0));
  return amounts;
}

std::string DumpIfAny(const Json& list) { return list.Items().empty() ? "" : list.Dump(); }

DeviceRequest ReadDeviceRequest(std::string name, const Json& fields) {
  if (const Json derived = fields["derivedAttributes"]; !derived.Items().empty()) {
    throw UnsupportedField(derived, "Muster does not support derived attributes");
  }
  DeviceRequest request{.name = std::move(name),
                        .device_class = std::string(Required(fields, "deviceClassName").String()),
                        .selectors = ReadCelSelectors(fields["selectors"]),
                        .all = ReadChoice(fields["allocationMode"], false, {{"ExactCount", false}, {"All", true}}),
                        .count = ReadCount(fields["count"], 1).value_or(1),
                        .admin_access = fields["adminAccess"].Bool(),
                        .capacity = ReadNamedAmounts(fields["capacity"]["requests"]),
                        .tolerations_json = DumpIfAny(fields["tolerations"])};
  request.wants_gpus = request.device_class == kGpuDriver;
  for (const Json& toleration : fields["tolerations"].Items()) {
    if (toleration["effect"].String() != "None") request.tolerations.push_back(ReadToleration(toleration));
  }
  return request;
}

std::vector<DeviceRequest> ReadAlternatives(const Json& entry) {
  const std::string name(Required(entry, "name").String());
  std::vector<DeviceRequest> alternatives;
  for (const Json& sub : entry["firstAvailable"].Items()) {
    alternatives.push_back(ReadDeviceRequest(name + '/' + std::string(Required(sub, "name").String()), sub));
  }
  // v1beta1 has no `exactly` level.
  if (alternatives.empty()) alternatives.push_back(ReadDeviceRequest(name, FirstOf(entry["exactly"], entry)));
  return alternatives;
}

DeviceConstraint ReadDeviceConstraint(const Json& entry) {
  const Json attribute = FirstOf(entry["matchAttribute"], entry["distinctAttribute"]);
  if (!attribute) entry.Fail("expected matchAttribute or distinctAttribute");
  if (attribute.String().find('/') == std::string_view::npos) {
    attribute.Fail("expected a name with its domain, such as gpu.nvidia.com/parentUUID");
  }
  return {entry["requests"].Strings(), std::string(attribute.String()), !entry["matchAttribute"]};
}

AllocationResult ReadAllocation(const Json& status) {
  AllocationResult allocation{.nodes = ReadNodeSelector(status["nodeSelector"])};
  for (const Json& result : status["devices"]["results"].Items()) {
    allocation.devices.push_back({.request = std::string(result["request"].String()),
                                  .id = {std::string(result["driver"].String()), std::string(result["pool"].String()),
                                         std::string(result["device"].String())},
                                  .admin_access = result["adminAccess"].Bool(),
                                  .shared = static_cast<bool>(result["shareID"]),
                                  .consumed = ReadNamedAmounts(result["consumedCapacity"]),
                                  .tolerations = DumpIfAny(result["tolerations"]),
                                  .skipped_node_operations = result["skipNodeOperations"].Strings()});
  }
  allocation.config = ReadDeviceConfig(status["devices"]["config"]);
  return allocation;
}

}  // namespace

void ReadClaimState(const Json& object, ResourceClaim& claim) {
  const Json metadata = object["metadata"];
  claim.controller_uid = ReadControllerUid(object);
  if (ObjectRef owner = ReadController(metadata, {}); owner.kind == "scheduling.k8s.io/PodGroup")
    claim.pod_group = std::move(owner.name);
  claim.terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  claim.finalized = std::ranges::count(metadata["finalizers"].Strings(), kClaimFinalizer) > 0;
  claim.for_extended_resources = ReadText(metadata["annotations"][kExtendedClaimAnnotation]) == "true";
  for (const Json& user : object["status"]["reservedFor"].Items())
    claim.reserved_for.emplace_back(user["uid"].String());
  if (const Json allocation = object["status"]["allocation"]) claim.allocation = ReadAllocation(allocation);
}

void ReadClaimSpec(const Json& object, ResourceClaim& claim) {
  const Json devices = object["spec"]["devices"];
  const Json fraction = object["metadata"]["annotations"][kGpuFractionKey];
  const int gpu_milli = fraction ? ReadGpuFraction(fraction) : 0;
  for (const Json& entry : devices["requests"].Items()) {
    for (DeviceRequest& request : claim.requests.emplace_back(ReadAlternatives(entry))) request.gpu_milli = gpu_milli;
  }
  for (const Json& entry : devices["constraints"].Items()) claim.constraints.push_back(ReadDeviceConstraint(entry));
  claim.config = ReadDeviceConfig(devices["config"]);
}

ResourceClaim ReadResourceClaim(const Json& object) {
  ResourceClaim claim{.ref = ReadNamespacedRef(kResourceClaimKind, object)};
  ReadClaimState(object, claim);
  ReadClaimSpec(object, claim);
  return claim;
}

}  // namespace muster
