#pragma once

#include <array>
#include <compare>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "cel/semver.h"
#include "model/resources.h"

namespace muster::cel {

// An expression that cannot be compiled, or that fails on some input.
class Error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Value;

using List = std::vector<Value>;

struct Map {
  std::vector<std::pair<Value, Value>> entries;
  bool has_every_key = false;  // A key that is not listed gives an empty map.

  std::optional<Value> Find(const Value& key) const;
};

struct Optional {
  std::shared_ptr<const Value> value;  // Null for none.
};

struct Quantity {
  Nanos nanos = 0;
  auto operator<=>(const Quantity&) const = default;
};

struct Ip {
  std::array<uint8_t, 16> bytes{};
  int bits = 0;  // 32 or 128.
  bool operator==(const Ip&) const = default;
};

struct Cidr {
  Ip address;
  int prefix = 0;
  bool operator==(const Cidr&) const = default;
};

struct Url {
  std::string text;
  bool operator==(const Url&) const = default;
};

// An immutable CEL value. Lists and maps are shared between copies.
class Value {
 public:
  using Data = std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, Quantity, Semver, Ip, Cidr,
                            Url, Optional, std::shared_ptr<const List>, std::shared_ptr<const Map>>;

  Value() = default;
  template <typename T>
    requires(std::is_arithmetic_v<T> || std::same_as<T, Quantity> || std::same_as<T, Ip> || std::same_as<T, Cidr>)
  Value(T scalar) : data_(scalar) {}
  Value(std::string text);
  Value(Semver version);
  Value(Url url);
  Value(Optional optional);
  Value(List list);
  Value(Map map);
  static Value Maybe(std::optional<Value> value);

  template <typename T>
  bool Is() const {
    return std::holds_alternative<Stored<T>>(data_);
  }
  // Requires: Is<T>().
  template <typename T>
  const T& As() const {
    if constexpr (std::same_as<Stored<T>, T>) {
      return std::get<T>(data_);
    } else {
      return *std::get<Stored<T>>(data_);
    }
  }

  const Data& data() const { return data_; }
  std::string_view TypeName() const;
  // The work of reading all of it, in units of the cost limit.
  int64_t weight() const { return weight_; }

  // Numbers compare by value. Values of other unlike types are unequal.
  bool operator==(const Value& other) const;

 private:
  template <typename T>
  using Stored = std::conditional_t<std::same_as<T, List> || std::same_as<T, Map>, std::shared_ptr<const T>, T>;

  int64_t weight_ = 1;
  Data data_;
};

// Orders numbers, strings and booleans. Throws Error for anything else.
std::partial_ordering Compare(const Value& a, const Value& b);

}  // namespace muster::cel
