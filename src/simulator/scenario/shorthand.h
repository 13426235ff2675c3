#pragma once

#include <string>
#include <vector>

#include "formats/json.h"
#include "model/time.h"

namespace muster {

// Each gives the manifests, as JSON, that one entry of a scenario's step stands for. They throw FieldError.
std::vector<std::string> ExpandNodeShorthand(const Json& entry);
std::vector<std::string> ExpandPodShorthand(const Json& entry);
// A manifest, once for each name in its `metadata.name`.
std::vector<std::string> ExpandCopies(const Json& manifest);

// Replaces each string such as `now+10s` or `now-1h` in JSON text by that time.
std::string ResolveTimes(std::string json, Time now);

}  // namespace muster
