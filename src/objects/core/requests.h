#pragma once

#include "formats/json.h"
#include "model/resources.h"

namespace muster {

// What the kubelet counts for a pod, with `pods: 1` and no zero amounts. Throws FieldError.
Resources ReadPodRequests(const Json& spec, const Json& status);
// `amounts` as the requests of one pod.
Resources AsPodRequests(const Resources& amounts);

// An init container that keeps running beside the others.
bool IsSidecar(const Json& init_container);

}  // namespace muster
