#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cel/value.h"

namespace muster::cel {

using Arguments = std::span<const Value>;

// A function, method or operator for one list of argument types.
struct Overload {
  std::string_view name;
  bool method = false;  // Its first argument is the receiver.
  size_t arity = 0;
  bool (*accepts)(Arguments) = nullptr;
  Value (*run)(Arguments) = nullptr;  // Throws Error.
  bool quadratic = false;
  bool takes_pattern = false;  // Its second argument is a regular expression.

  // Charged before it runs.
  int64_t Cost(Arguments arguments) const;
};

// Empty if there is no such function.
std::span<const Overload> FindOverloads(std::string_view name, bool method, size_t arity);
// The first that accepts the arguments. Throws Error if none does.
const Overload& ChooseOverload(std::span<const Overload> overloads, Arguments arguments);

// Collects overloads from lambdas without captures, whose parameters give the CEL types: `Value` takes any.
class Library {
 public:
  template <typename Body>
  Overload& Function(std::string_view name, Body /*body*/) {
    return overloads.emplace_back(Describe<Body>(name, &Body::operator()));
  }
  template <typename Body>
  Overload& Method(std::string_view name, Body body) {
    Function(name, body).method = true;
    return overloads.back();
  }

  std::vector<Overload> overloads;

 private:
  template <typename T>
  static bool Fits(const Value& value) {
    if constexpr (std::is_same_v<T, Value>) {
      return true;
    } else {
      return value.Is<T>();
    }
  }
  template <typename T>
  static const T& Unwrap(const Value& value) {
    if constexpr (std::is_same_v<T, Value>) {
      return value;  // NOLINT(bugprone-return-const-ref-from-parameter): the arguments outlive the call.
    } else {
      return value.As<T>();
    }
  }
  template <typename Body, typename Result, typename... Parameters>
  static Overload Describe(std::string_view name, Result (Body::* /*call*/)(Parameters...) const) {
    return Describe<Body, std::decay_t<Parameters>...>(name, std::index_sequence_for<Parameters...>{});
  }
  template <typename Body, typename... Types, size_t... I>
  static Overload Describe(std::string_view name, std::index_sequence<I...> /*indexes*/) {
    return {.name = name,
            .arity = sizeof...(I),
            .accepts = []([[maybe_unused]] Arguments given) { return (Fits<Types>(given[I]) && ...); },
            .run = []([[maybe_unused]] Arguments given) -> Value { return Body{}(Unwrap<Types>(given[I])...); }};
  }
};

using Text = const std::string&;

// Each is in the file of its name.
void AddOperators(Library& library);
void AddConversions(Library& library);
void AddStrings(Library& library);
// What compiling a regular expression costs, which its length does not show: `\pL{100}` has 100,000 states.
int64_t PatternCost(const std::string& pattern);
void AddCollections(Library& library);
void AddQuantitiesAndVersions(Library& library);
void AddNetwork(Library& library);

}  // namespace muster::cel
