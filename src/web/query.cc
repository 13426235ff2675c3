#include "web/query.h"

#include <fmt/format.h>

#include <charconv>

namespace muster {

std::string Query::Text(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

size_t Query::Count(const std::string& name, size_t fallback, size_t most) const {
  const std::string text = Text(name);
  if (text.empty()) return fallback;
  size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 1 || count > most)
    throw BadQuery(fmt::format("{}: expected a whole number from 1 to {}, found \"{}\"", name, most, text));
  return count;
}

}  // namespace muster
