#include "cel/value.h"

#include <fmt/format.h>

#include <algorithm>

namespace muster::cel {
namespace {

int64_t TextWeight(const std::string& text) { return 1 + std::ssize(text) / 4; }

std::optional<Nanos> WholeNumber(const Value& value) {
  if (value.Is<int64_t>()) return value.As<int64_t>();
  if (value.Is<uint64_t>()) return value.As<uint64_t>();
  return std::nullopt;
}

bool IsNumber(const Value& value) { return value.Is<double>() || WholeNumber(value); }

std::partial_ordering CompareNumbers(const Value& a, const Value& b) {
  if (WholeNumber(a) && WholeNumber(b)) return *WholeNumber(a) <=> *WholeNumber(b);
  const auto real = [](const Value& v) {
    return v.Is<double>() ? v.As<double>() : static_cast<double>(*WholeNumber(v));
  };
  return real(a) <=> real(b);
}

bool SameEntries(const Map& a, const Map& b) {
  return a.entries.size() == b.entries.size() && std::ranges::all_of(a.entries, [&](const auto& entry) {
           return std::ranges::find(b.entries, entry) != b.entries.end();
         });
}

}  // namespace

std::optional<Value> Map::Find(const Value& key) const {
  for (const auto& [listed, value] : entries) {
    if (listed == key) return value;
  }
  return has_every_key ? std::optional<Value>(Map{}) : std::nullopt;
}

Value::Value(std::string text) : weight_(TextWeight(text)), data_(std::move(text)) {}

Value::Value(Semver version) : data_(std::move(version)) {
  for (const std::string& identifier : As<Semver>().prerelease) weight_ += TextWeight(identifier);
}

Value::Value(Url url) : weight_(TextWeight(url.text)), data_(std::move(url)) {}

Value::Value(Optional optional)
    : weight_(optional.value ? 1 + optional.value->weight() : 1), data_(std::move(optional)) {}

Value::Value(List list) : data_(std::make_shared<const List>(std::move(list))) {
  for (const Value& item : As<List>()) weight_ += item.weight();
}

Value::Value(Map map) : data_(std::make_shared<const Map>(std::move(map))) {
  for (const auto& [key, value] : As<Map>().entries) weight_ += key.weight() + value.weight();
}

Value Value::Maybe(std::optional<Value> value) {
  return Optional{value ? std::make_shared<const Value>(std::move(*value)) : nullptr};
}

std::string_view Value::TypeName() const {
  static constexpr std::array<std::string_view, std::variant_size_v<Data>> kNames = {
      "null",   "bool", "int",  "uint", "double",   "string", "quantity",
      "semver", "ip",   "cidr", "url",  "optional", "list",   "map"};
  return kNames[data_.index()];
}

bool Value::operator==(const Value& other) const {
  if (IsNumber(*this) && IsNumber(other)) return std::is_eq(CompareNumbers(*this, other));
  if (data_.index() != other.data_.index()) return false;
  const auto equals_other = [&]<typename T>(const T& mine) {
    const T& theirs = std::get<T>(other.data_);
    if constexpr (std::same_as<T, Optional>) {
      return mine.value && theirs.value ? *mine.value == *theirs.value : mine.value == theirs.value;
    } else if constexpr (std::same_as<T, Stored<List>>) {
      return *mine == *theirs;
    } else if constexpr (std::same_as<T, Stored<Map>>) {
      return SameEntries(*mine, *theirs);
    } else {
      return mine == theirs;
    }
  };
  return std::visit(equals_other, data_);
}

std::partial_ordering Compare(const Value& a, const Value& b) {
  if (IsNumber(a) && IsNumber(b)) return CompareNumbers(a, b);
  if (a.Is<std::string>() && b.Is<std::string>()) return a.As<std::string>() <=> b.As<std::string>();
  if (a.Is<bool>() && b.Is<bool>()) return a.As<bool>() <=> b.As<bool>();
  const bool has_methods = a.Is<Quantity>() || a.Is<Semver>();
  throw Error(fmt::format("no such overload: {} and {} cannot be ordered{}", a.TypeName(), b.TypeName(),
                          has_methods ? "; use compareTo, isLessThan or isGreaterThan" : ""));
}

}  // namespace muster::cel
