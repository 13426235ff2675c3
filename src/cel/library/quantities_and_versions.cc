#include <fmt/format.h>

#include <limits>

#include "cel/library/library.h"

namespace muster::cel {
namespace {

template <typename T>
void AddComparisons(Library& library) {
  library.Method("compareTo", [](const T& a, const T& b) -> int64_t { return a == b ? 0 : a < b ? -1 : 1; });
  library.Method("isLessThan", [](const T& a, const T& b) { return a < b; });
  library.Method("isGreaterThan", [](const T& a, const T& b) { return a > b; });
}

bool IsInteger(Quantity quantity) {
  const Nanos units = quantity.nanos / kNanosPerUnit;
  return quantity.nanos % kNanosPerUnit == 0 && units >= std::numeric_limits<int64_t>::min() &&
         units <= std::numeric_limits<int64_t>::max();
}

Quantity Plus(Quantity a, Nanos b) {
  constexpr Nanos kLargest = Nanos{1} << 120;
  const Nanos sum = a.nanos + b;
  if (sum > kLargest || sum < -kLargest) throw Error("quantity overflow");
  return {sum};
}

void AddQuantities(Library& library) {
  AddComparisons<Quantity>(library);
  library.Function("quantity", [](Text text) {
    const std::optional<Nanos> nanos = ParseNanos(text);
    if (!nanos) throw Error(fmt::format("\"{}\" is not a quantity, such as 40Gi", text));
    return Quantity{*nanos};
  });
  library.Function("isQuantity", [](Text text) { return ParseNanos(text).has_value(); });
  const auto sign = [](Quantity q) -> int64_t { return q.nanos == 0 ? 0 : q.nanos < 0 ? -1 : 1; };
  library.Function("sign", sign);
  library.Method("sign", sign);
  library.Method("add", [](Quantity a, Quantity b) { return Plus(a, b.nanos); });
  library.Method("add", [](Quantity a, int64_t b) { return Plus(a, b * kNanosPerUnit); });
  library.Method("sub", [](Quantity a, Quantity b) { return Plus(a, -b.nanos); });
  library.Method("sub", [](Quantity a, int64_t b) { return Plus(a, b * -kNanosPerUnit); });
  library.Method("isInteger", [](Quantity q) { return IsInteger(q); });
  library.Method("asInteger", [](Quantity q) {
    if (!IsInteger(q)) throw Error("the quantity is not an integer of 64 bits");
    return static_cast<int64_t>(q.nanos / kNanosPerUnit);
  });
  library.Method("asApproximateFloat", [](Quantity q) {
    const Nanos units = q.nanos / kNanosPerUnit;
    return static_cast<double>(units) + static_cast<double>(q.nanos % kNanosPerUnit) / 1e9;
  });
}

std::optional<Semver> ReadVersion(Text text, bool normalize) {
  return normalize ? Semver::ParseLoosely(text) : Semver::Parse(text);
}

Semver RequireVersion(Text text, bool normalize) {
  std::optional<Semver> version = ReadVersion(text, normalize);
  if (!version) throw Error(fmt::format("\"{}\" is not a semantic version, such as 8.0.0", text));
  return std::move(*version);
}

void AddVersions(Library& library) {
  AddComparisons<Semver>(library);
  library.Function("semver", [](Text text) { return RequireVersion(text, /*normalize=*/false); });
  library.Function("semver", [](Text text, bool normalize) { return RequireVersion(text, normalize); });
  library.Function("isSemver", [](Text text) { return Semver::Parse(text).has_value(); });
  library.Function("isSemver", [](Text text, bool normalize) { return ReadVersion(text, normalize).has_value(); });
  library.Method("major", [](const Semver& version) { return static_cast<int64_t>(version.numbers[0]); });
  library.Method("minor", [](const Semver& version) { return static_cast<int64_t>(version.numbers[1]); });
  library.Method("patch", [](const Semver& version) { return static_cast<int64_t>(version.numbers[2]); });
}

}  // namespace

void AddQuantitiesAndVersions(Library& library) {
  AddQuantities(library);
  AddVersions(library);
}

}  // namespace muster::cel
