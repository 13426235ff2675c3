#include "formats/json_string.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>

namespace muster {
namespace {

bool StandsForItself(unsigned char byte) { return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\'; }

// Appends the first character, which does not stand for itself, and returns its length.
size_t AppendSpecial(std::string_view text, std::string& json) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < ' ') {
    json += fmt::format("\\u{:04x}", first);
  } else if (first < 0x80) {
    json += {'\\', text.front()};
  } else if (const std::string_view letter = text.substr(0, std::countl_one(first)); simdjson::validate_utf8(letter)) {
    json += letter;
    return letter.size();
  } else {
    json += "\\ufffd";
  }
  return 1;
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& json) {
  json += '"';
  while (!text.empty()) {
    const size_t plain = std::ranges::find_if_not(text, StandsForItself) - text.begin();
    json += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(AppendSpecial(text, json));
  }
  json += '"';
}

}  // namespace muster
