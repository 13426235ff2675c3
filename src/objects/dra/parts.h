#pragma once

// Readers for `resource.k8s.io`. They throw FieldError.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "model/claims.h"

namespace muster {

inline constexpr std::string_view kClaimFinalizer = "resource.kubernetes.io/delete-protection";
inline constexpr std::string_view kExtendedClaimAnnotation = "resource.kubernetes.io/extended-resource-claim";

ResourceSlice ReadResourceSlice(const Json& object);
ResourceClaim ReadResourceClaim(const Json& object);
// All but the spec, which is enough to count the devices of a claim whose spec is not understood.
void ReadClaimState(const Json& object, ResourceClaim& claim);
// `object` is a claim, or the `spec` of a template.
void ReadClaimSpec(const Json& object, ResourceClaim& claim);

// A quantity that is not negative.
std::optional<Nanos> ReadNanos(const Json& value);
std::vector<std::string> ReadCelSelectors(const Json& selectors);
std::vector<DeviceConfig> ReadDeviceConfig(const Json& entries);
// Unset for an effect that keeps no claim away.
std::optional<Taint> ReadDeviceTaint(const Json& taint);

}  // namespace muster
