#pragma once

#include <string>
#include <string_view>

namespace muster {

// Appends `text` in quotes. As in the API server's JSON, each byte that is not UTF-8 becomes U+FFFD: a client that
// writes protobuf can store such bytes, and one pod that has them must not make a whole list unreadable.
void AppendJsonString(std::string_view text, std::string& json);

}  // namespace muster
