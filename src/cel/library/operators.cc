#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "cel/library/library.h"

namespace muster::cel {
namespace {

template <typename T>
T Narrow(Nanos exact) {
  if (exact < std::numeric_limits<T>::min() || exact > std::numeric_limits<T>::max()) throw Error("integer overflow");
  return static_cast<T>(exact);
}

template <typename T>
void AddWholeArithmetic(Library& library) {
  library.Function("+", [](T a, T b) { return Narrow<T>(Nanos{a} + b); });
  library.Function("-", [](T a, T b) { return Narrow<T>(Nanos{a} - b); });
  library.Function("*", [](T a, T b) {
    T product = 0;
    if (__builtin_mul_overflow(a, b, &product)) throw Error("integer overflow");
    return product;
  });
  library.Function("/", [](T a, T b) {
    if (b == 0) throw Error("division by zero");
    return Narrow<T>(Nanos{a} / b);
  });
  library.Function("%", [](T a, T b) {
    if (b == 0) throw Error("modulus by zero");
    return static_cast<T>(a - Narrow<T>(Nanos{a} / b) * b);
  });
}

// As in Kubernetes, its own types refuse `==` with another type, though `!=` and `in` simply find them unequal.
bool StrictlyEqual(const Value& a, const Value& b) {
  const bool strict = a.Is<Quantity>() || a.Is<Semver>() || a.Is<Ip>() || a.Is<Cidr>() || a.Is<Url>();
  if (strict && a.TypeName() != b.TypeName() && !b.Is<std::monostate>()) {
    throw Error(fmt::format("no such overload: {} cannot be compared with {}", a.TypeName(), b.TypeName()));
  }
  return a == b;
}

}  // namespace

void AddOperators(Library& library) {
  library.Function("!", [](bool a) { return !a; });
  library.Function("==", [](const Value& a, const Value& b) { return StrictlyEqual(a, b); });
  library.Function("!=", [](const Value& a, const Value& b) { return a != b; });
  library.Function("<", [](const Value& a, const Value& b) { return std::is_lt(Compare(a, b)); });
  library.Function("<=", [](const Value& a, const Value& b) { return std::is_lteq(Compare(a, b)); });
  library.Function(">", [](const Value& a, const Value& b) { return std::is_gt(Compare(a, b)); });
  library.Function(">=", [](const Value& a, const Value& b) { return std::is_gteq(Compare(a, b)); });
  library.Function("in", [](const Value& item, const List& list) { return std::ranges::count(list, item) > 0; });
  library.Function("in", [](const Value& key, const Map& map) {
    return std::ranges::any_of(map.entries, [&](const auto& entry) { return entry.first == key; });
  });

  AddWholeArithmetic<int64_t>(library);
  AddWholeArithmetic<uint64_t>(library);
  library.Function("-", [](int64_t a) { return Narrow<int64_t>(-Nanos{a}); });
  library.Function("-", [](double a) { return -a; });
  library.Function("+", [](double a, double b) { return a + b; });
  library.Function("-", [](double a, double b) { return a - b; });
  library.Function("*", [](double a, double b) { return a * b; });
  library.Function("/", [](double a, double b) { return a / b; });
  library.Function("+", [](Text a, Text b) { return a + b; });
  library.Function("+", [](List a, const List& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  });
}

}  // namespace muster::cel
