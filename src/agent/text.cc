#include "agent/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace muster {

std::string_view TrimSpace(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> SplitAt(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::optional<double> LeadingNumber(std::string_view text) {
  text = TrimSpace(text);
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return std::abs(value) < 1e18 ? std::optional(value) : std::nullopt;
}

std::string CanonicalBusId(std::string_view text) {
  std::vector<std::string_view> parts = SplitAt(TrimSpace(text), ':');
  std::array<unsigned, 3> numbers{};
  if (parts.size() != numbers.size()) return {};
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (std::from_chars(parts[i].data(), parts[i].data() + parts[i].size(), numbers[i], 16).ec != std::errc())
      return {};
  }
  return fmt::format("{:04x}:{:02x}:{:02x}", numbers[0], numbers[1], numbers[2]);
}

std::string PlainAscii(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](char c) { return c < ' ' || c > '~'; }, '?');
  return result;
}

std::string LastWords(std::string_view output) {
  return PlainAscii(TrimSpace(SplitAt(TrimSpace(output), '\n').back()).substr(0, 200));
}

}  // namespace muster
