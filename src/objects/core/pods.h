#pragma once

#include "formats/json.h"
#include "model/pod.h"

namespace muster {

// Throws FieldError for a malformed pod. One that is valid but has a constraint that Muster cannot honour comes back
// with its `problem` set.
Pod ReadPod(const Json& object);

// Throws what ReadPod would for a pod made from this template, but at the template's own fields.
void CheckPodTemplate(const Json& pod_template);

}  // namespace muster
