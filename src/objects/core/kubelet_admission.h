#pragma once

// What a kubelet checks before it runs a pod, beyond what a scheduler has always checked. These throw FieldError.

#include <string>
#include <vector>

#include "formats/json.h"

namespace muster {

// What a node must list in `status.declaredFeatures`.
std::vector<std::string> NodeFeaturesNeededBy(const Json& pod_spec);
// For the status of a failed pod: whether it never ran, because the kubelet turned it away.
bool WasRejectedByKubelet(const Json& pod_status);

}  // namespace muster
