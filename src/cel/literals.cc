#include "cel/literals.h"

#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <tao/pegtl/contrib/unescape.hpp>

namespace muster::cel {
namespace {

template <typename T, typename... Base>
bool ReadsAs(std::string_view text, T& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size();
}

// Consumes what follows a backslash.
void AppendEscaped(std::string_view& rest, std::string& text) {
  constexpr std::string_view kLetters = "abfnrtv\\'\"`?";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"`?";
  const char letter = rest.empty() ? '\0' : rest.front();
  if (const size_t simple = kLetters.find(letter); simple != std::string_view::npos) {
    text.push_back(kMeanings[simple]);
    rest.remove_prefix(1);
    return;
  }
  const bool octal = letter >= '0' && letter <= '3';
  const size_t length = octal || letter == 'x' || letter == 'X' ? 3 : letter == 'u' ? 5 : letter == 'U' ? 9 : 0;
  unsigned code = 0;
  if (length == 0 || rest.size() < length ||
      !ReadsAs(rest.substr(0, length).substr(octal ? 0 : 1), code, octal ? 8 : 16) ||
      !tao::pegtl::unescape::utf8_append_utf32(text, code)) {
    throw Error("a string has an invalid escape sequence");
  }
  rest.remove_prefix(length);
}

}  // namespace

Value WholeLiteral(std::string_view token) {
  std::string_view digits = token;
  const bool negative = digits.starts_with('-');
  if (negative) digits.remove_prefix(1);
  const bool is_unsigned = digits.ends_with('u') || digits.ends_with('U');
  if (is_unsigned) digits.remove_suffix(1);
  const bool hex = digits.starts_with("0x");
  uint64_t magnitude = 0;
  if (ReadsAs(digits.substr(hex ? 2 : 0), magnitude, hex ? 16 : 10)) {
    if (is_unsigned && !negative) return magnitude;
    const uint64_t most = uint64_t{std::numeric_limits<int64_t>::max()} + (negative ? 1 : 0);
    if (!is_unsigned && magnitude <= most) return static_cast<int64_t>(negative ? -magnitude : magnitude);
  }
  throw Error(fmt::format("the number {} is out of range", token));
}

Value RealLiteral(std::string_view token) {
  double number = 0;
  if (!ReadsAs(token, number)) throw Error(fmt::format("the number {} is out of range", token));
  return number;
}

Value TextLiteral(std::string_view token) {
  const bool raw = token.front() == 'r' || token.front() == 'R';
  if (raw) token.remove_prefix(1);
  const size_t quotes = token.size() >= 6 && token[1] == token[0] ? 3 : 1;
  std::string_view rest = token.substr(quotes, token.size() - 2 * quotes);
  std::string text;
  while (!rest.empty()) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c == '\\' && !raw) {
      AppendEscaped(rest, text);
    } else {
      text.push_back(c);
    }
  }
  return text;
}

}  // namespace muster::cel
