#include "simulator/scenario/names.h"

#include <fmt/format.h>

#include <charconv>

#include "objects/fields.h"

namespace muster {
namespace {

void ExpandRange(const std::string& word, const Json& source, std::vector<std::string>& names) {
  constexpr int kLongestRange = 100'000;
  const size_t dots = word.find("..");
  if (dots == std::string::npos) return names.push_back(word);
  const size_t start = word.substr(0, dots).find_last_not_of("0123456789") + 1;
  int first = -1;
  int last = -1;
  std::from_chars(word.data() + start, word.data() + dots, first);
  const char* suffix = std::from_chars(word.data() + dots + 2, word.data() + word.size(), last).ptr;
  if (first < 0 || last < first || last - first >= kLongestRange) {
    source.Fail(fmt::format("expected a range such as w-0..3, of at most {} names, found {}", kLongestRange, word));
  }
  for (int i = 0; i <= last - first; ++i)
    names.push_back(fmt::format("{}{}{}", word.substr(0, start), first + i, suffix));
}

}  // namespace

std::vector<std::string> SplitNames(std::string_view text, const Json& source) {
  std::vector<std::string> names;
  for (const std::string& word : Split(text, ' ')) {
    if (!word.empty()) ExpandRange(word, source, names);
  }
  return names;
}

std::vector<std::string> ReadNames(const Json& source) {
  std::string text;
  for (const Json& item : OneOrMany(source)) text += std::string(ReadText(item)) + ' ';
  return SplitNames(text, source);
}

std::vector<Json> OneOrMany(const Json& value) {
  return !value || value.type() == Json::Type::kArray ? value.Items() : std::vector{value};
}

std::string PodPath(const std::string& name) { return name.find('/') == std::string::npos ? "default/" + name : name; }

}  // namespace muster
