#include "cel/library/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace muster::cel {
namespace {

auto SignatureOf(const Overload& overload) { return std::tuple(overload.name, overload.method, overload.arity); }

std::vector<Overload> SortedOverloads() {
  Library library;
  for (const auto add :
       {AddOperators, AddConversions, AddStrings, AddCollections, AddQuantitiesAndVersions, AddNetwork}) {
    add(library);
  }
  std::ranges::stable_sort(library.overloads, {}, SignatureOf);
  return std::move(library.overloads);
}

}  // namespace

int64_t Overload::Cost(Arguments arguments) const {
  int64_t total = 0;
  for (const Value& argument : arguments) total += argument.weight();
  if (!quadratic) return total;
  const int64_t first = arguments[0].weight();
  const int64_t compiling = takes_pattern ? PatternCost(arguments[1].As<std::string>()) : 0;
  return compiling + first * (arguments.size() == 1 ? first : total - first);
}

std::span<const Overload> FindOverloads(std::string_view name, bool method, size_t arity) {
  static const std::vector<Overload> kOverloads = SortedOverloads();
  const auto wanted = std::tuple(name, method, arity);
  return {std::ranges::lower_bound(kOverloads, wanted, {}, SignatureOf),
          std::ranges::upper_bound(kOverloads, wanted, {}, SignatureOf)};
}

const Overload& ChooseOverload(std::span<const Overload> overloads, Arguments arguments) {
  for (const Overload& overload : overloads) {
    if (overload.accepts(arguments)) return overload;
  }
  std::vector<std::string_view> types;
  for (const Value& argument : arguments) types.push_back(argument.TypeName());
  throw Error(fmt::format("no such overload: {} does not apply to {}", overloads[0].name, fmt::join(types, " and ")));
}

}  // namespace muster::cel
