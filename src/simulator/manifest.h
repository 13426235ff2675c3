#pragma once

#include <optional>
#include <vector>

#include "formats/json.h"
#include "objects/kinds.h"

namespace muster {

// What one object in a user's file says.
struct Manifest {
  const Kind* kind = nullptr;  // Null if Muster does not know it.
  ObjectRef ref;
  std::optional<Object> object;   // For a kind that the engine reads.
  std::vector<ExpandedPod> pods;  // For a workload.
};

// These throw FieldError.

// The kind and name alone. An unknown kind is taken to be namespaced.
Manifest IdentifyManifest(const Json& json);
// Checks all of it.
Manifest ReadManifest(const Json& json);

}  // namespace muster
