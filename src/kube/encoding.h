#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

std::string EncodeBase64(std::string_view bytes);
// Ignores white space. Nothing if the text is not base64.
std::optional<std::string> DecodeBase64(std::string_view text);

// Percent-encodes a query value or a path segment.
std::string EscapeUrl(std::string_view text);

}  // namespace muster
