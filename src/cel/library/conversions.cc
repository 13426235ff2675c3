#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <utility>

#include "cel/library/library.h"

namespace muster::cel {
namespace {

template <typename T>
T NumberFromText(Text text) {
  T number{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), last, number);
  if (error != std::errc{} || end != last) throw Error(fmt::format("\"{}\" is not a number of that type", text));
  return number;
}

template <typename To, typename From>
To WholeFrom(From number) {
  bool fits = false;
  if constexpr (std::is_floating_point_v<From>) {
    fits = number >= static_cast<From>(std::numeric_limits<To>::min()) &&
           number < static_cast<From>(std::numeric_limits<To>::max());
  } else {
    fits = std::in_range<To>(number);
  }
  if (!fits) throw Error("integer overflow");
  return static_cast<To>(number);
}

bool BoolFromText(Text text) {
  for (const std::string_view spelling : {"1", "t", "T", "true", "TRUE", "True"}) {
    if (text == spelling) return true;
  }
  for (const std::string_view spelling : {"0", "f", "F", "false", "FALSE", "False"}) {
    if (text == spelling) return false;
  }
  throw Error(fmt::format("\"{}\" is not a bool", text));
}

template <typename From>
void AddConversionsOf(Library& library) {
  library.Function("int", [](From number) { return WholeFrom<int64_t>(number); });
  library.Function("uint", [](From number) { return WholeFrom<uint64_t>(number); });
  library.Function("double", [](From number) { return static_cast<double>(number); });
  library.Function("string", [](From number) { return fmt::format("{}", number); });
}

}  // namespace

void AddConversions(Library& library) {
  AddConversionsOf<int64_t>(library);
  AddConversionsOf<uint64_t>(library);
  AddConversionsOf<double>(library);
  library.Function("int", [](Text text) { return NumberFromText<int64_t>(text); });
  library.Function("uint", [](Text text) { return NumberFromText<uint64_t>(text); });
  library.Function("double", [](Text text) { return NumberFromText<double>(text); });
  library.Function("bool", [](Text text) { return BoolFromText(text); });
  library.Function("bool", [](bool flag) { return flag; });
  library.Function("string", [](bool flag) { return fmt::format("{}", flag); });
  library.Function("string", [](Text text) { return text; });
  library.Function("dyn", [](const Value& value) { return value; });

  library.Function("optional.of", [](const Value& value) { return Value::Maybe(value); });
  library.Function("optional.none", [] { return Optional{}; });
  library.Method("hasValue", [](const Optional& optional) { return optional.value != nullptr; });
  library.Method("value", [](const Optional& optional) {
    if (!optional.value) throw Error("the optional has no value");
    return *optional.value;
  });
}

}  // namespace muster::cel
