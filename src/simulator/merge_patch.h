#pragma once

#include <string>
#include <string_view>

namespace muster {

// `target` with a JSON merge patch (RFC 7386) applied. Requires: both are valid JSON.
std::string MergePatch(std::string_view target, std::string_view patch);

// `object` with one string field of its metadata set.
std::string WithMetadata(std::string_view object, std::string_view field, std::string_view value);

}  // namespace muster
