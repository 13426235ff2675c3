// Positions and lengths count code points.

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "cel/library/library.h"

namespace muster::cel {
namespace {

constexpr size_t kNotFound = std::string::npos;
constexpr int64_t kNoLimit = -1;

bool StartsCodePoint(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

int64_t Length(std::string_view text) { return std::ranges::count_if(text, StartsCodePoint); }

// The offset of the next code point; past the end, one more than the size.
size_t After(Text text, size_t offset) {
  ++offset;
  while (offset < text.size() && !StartsCodePoint(text[offset])) ++offset;
  return offset;
}

size_t OffsetOf(Text text, int64_t position) {
  if (position < 0 || position > Length(text)) throw Error(fmt::format("index out of range: {}", position));
  size_t offset = 0;
  for (; position > 0; --position) offset = After(text, offset);
  return offset;
}

int64_t PositionOf(std::string_view text, size_t offset) {
  return offset == kNotFound ? -1 : Length(text.substr(0, offset));
}

std::string Substring(Text text, int64_t start, int64_t end) {
  if (start > end) throw Error(fmt::format("invalid substring range: {} to {}", start, end));
  const size_t first = OffsetOf(text, start);
  return text.substr(first, OffsetOf(text, end) - first);
}

std::string ShiftLetters(std::string text, char from, char to) {
  for (char& c : text) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return text;
}

std::string Trim(Text text) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  const size_t first = text.find_first_not_of(kSpaces);
  return first == kNotFound ? "" : text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

// An empty `old` is found between code points and at both ends.
std::string Replace(Text text, Text old, Text replacement, int64_t limit) {
  std::string result;
  size_t copied = 0;
  for (size_t at = text.find(old); at != kNotFound && limit != 0; limit -= limit > 0 ? 1 : 0) {
    result.append(text, copied, at - copied).append(replacement);
    copied = at + old.size();
    at = text.find(old, old.empty() ? After(text, at) : copied);
  }
  return result.append(text, copied);
}

List SplitText(Text text, Text separator, int64_t limit) {
  List parts;
  if (limit == 0 || (text.empty() && separator.empty())) return parts;
  size_t start = 0;
  while (std::ssize(parts) + 1 != limit) {
    const size_t end = separator.empty() ? After(text, start) : text.find(separator, start);
    if (end >= text.size()) break;
    parts.emplace_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  parts.emplace_back(text.substr(start));
  return parts;
}

std::string Join(const List& parts, Text separator) {
  std::vector<std::string_view> texts;
  for (const Value& part : parts) {
    if (!part.Is<std::string>()) throw Error(fmt::format("join needs strings, but found {}", part.TypeName()));
    texts.emplace_back(part.As<std::string>());
  }
  return fmt::format("{}", fmt::join(texts, separator));
}

// A selector tries one pattern on device after device, so the last one is kept.
const RE2& Compile(Text pattern) {
  thread_local std::unique_ptr<RE2> last;
  if (!last || last->pattern() != pattern) {
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(1 << 20);
    last = std::make_unique<RE2>(pattern, options);
  }
  return *last;
}

const RE2& Compiled(Text pattern) {
  const RE2& expression = Compile(pattern);
  if (!expression.ok()) throw Error(fmt::format("invalid regular expression: {}", expression.error()));
  return expression;
}

List FindAll(Text text, Text pattern, int64_t limit) {
  const RE2& expression = Compiled(pattern);
  List found;
  size_t last_end = kNotFound;
  re2::StringPiece match;
  for (size_t from = 0; from <= text.size() && std::ssize(found) != limit;) {
    if (!expression.Match(text, from, text.size(), RE2::UNANCHORED, &match, 1)) break;
    const size_t end = match.data() - text.data() + match.size();
    // An empty match that touches the previous one does not count.
    if (!match.empty() || end != last_end) found.emplace_back(std::string(match));
    last_end = end;
    from = match.empty() ? After(text, end) : end;
  }
  return found;
}

void AddPatterns(Library& library) {
  const auto with_pattern = [](Overload& overload) { overload.quadratic = overload.takes_pattern = true; };
  const auto matches = [](Text text, Text pattern) { return RE2::PartialMatch(text, Compiled(pattern)); };
  with_pattern(library.Function("matches", matches));
  with_pattern(library.Method("matches", matches));
  const auto find = [](Text text, Text pattern) {
    const List found = FindAll(text, pattern, 1);
    return found.empty() ? std::string() : found[0].As<std::string>();
  };
  with_pattern(library.Method("find", find));
  with_pattern(library.Method("findAll", [](Text text, Text pattern) { return FindAll(text, pattern, kNoLimit); }));
  with_pattern(library.Method("findAll", [](Text text, Text pattern, int64_t n) { return FindAll(text, pattern, n); }));
}

void AddSearches(Library& library) {
  library.Method("contains", [](Text text, Text part) { return text.find(part) != kNotFound; }).quadratic = true;
  library.Method("startsWith", [](Text text, Text part) { return text.starts_with(part); });
  library.Method("endsWith", [](Text text, Text part) { return text.ends_with(part); });
  const auto first = [](Text text, Text part) { return PositionOf(text, text.find(part)); };
  const auto last = [](Text text, Text part) { return PositionOf(text, text.rfind(part)); };
  const auto next = [](Text text, Text part, int64_t at) {
    return PositionOf(text, text.find(part, OffsetOf(text, at)));
  };
  const auto prior = [](Text text, Text part, int64_t at) {
    return PositionOf(text, text.rfind(part, OffsetOf(text, at)));
  };
  library.Method("indexOf", first).quadratic = true;
  library.Method("indexOf", next).quadratic = true;
  library.Method("lastIndexOf", last).quadratic = true;
  library.Method("lastIndexOf", prior).quadratic = true;
}

}  // namespace

// It is charged at every use, kept or not, so that a selector's cost does not depend on what ran before it.
int64_t PatternCost(const std::string& pattern) {
  const RE2& expression = Compile(pattern);
  if (expression.error_code() == RE2::ErrorPatternTooLarge) return std::numeric_limits<int32_t>::max();
  const int64_t states = std::max(expression.ProgramSize(), 0);
  // Large ones take milliseconds each, so the price rises faster than the size.
  return states + states * states / 1024;
}

void AddStrings(Library& library) {
  AddPatterns(library);
  AddSearches(library);
  const auto size = [](Text text) { return Length(text); };
  library.Function("size", size);
  library.Method("size", size);
  library.Method("lowerAscii", [](Text text) { return ShiftLetters(text, 'A', 'a'); });
  library.Method("upperAscii", [](Text text) { return ShiftLetters(text, 'a', 'A'); });
  library.Method("trim", [](Text text) { return Trim(text); });
  library.Method("charAt", [](Text text, int64_t position) {
    const size_t offset = OffsetOf(text, position);
    return text.substr(offset, After(text, offset) - offset);
  });
  library.Method("substring", [](Text text, int64_t start) { return text.substr(OffsetOf(text, start)); });
  library.Method("substring", [](Text text, int64_t start, int64_t end) { return Substring(text, start, end); });
  library.Method("replace", [](Text s, Text from, Text to) { return Replace(s, from, to, kNoLimit); }).quadratic = true;
  library.Method("replace", [](Text s, Text from, Text to, int64_t n) { return Replace(s, from, to, n); }).quadratic =
      true;
  library.Method("split", [](Text text, Text separator) { return SplitText(text, separator, kNoLimit); }).quadratic =
      true;
  library.Method("split", [](Text text, Text separator, int64_t n) { return SplitText(text, separator, n); })
      .quadratic = true;
  library.Method("join", [](const List& parts) { return Join(parts, ""); });
  library.Method("join", [](const List& parts, Text separator) { return Join(parts, separator); }).quadratic = true;
}

}  // namespace muster::cel
