#pragma once

#include <cstddef>
#include <optional>

#include "formats/json.h"
#include "objects/fields.h"

namespace muster {

// Far above what users bring. The API server limits only a pod's bytes, which leaves room for 50,000 of either.
inline constexpr size_t kMostContainers = 1000;  // With init containers.
inline constexpr size_t kMostResourcesOfPod = 100;

// What puts a pod past these limits, if anything does. Costs no more than a look at each container.
// Throws FieldError for a malformed spec.
std::optional<UnsupportedField> FindExcess(const Json& spec);

}  // namespace muster
