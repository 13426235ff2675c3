#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

// One value in a parsed JSON document, or a missing one. It hides simdjson, whose header is slow to compile.
// Cheap to copy; valid until its JsonParser parses again.
//
// A missing value and `null` read as empty, so `pod["spec"]["nodeName"].String()` needs no checks on the way.
// A value of the wrong type throws FieldError.
class Json {
 public:
  enum class Type : uint8_t { kMissing, kBool, kNumber, kString, kArray, kObject };

  Json() = default;

  Type type() const;
  explicit operator bool() const { return present_; }

  Json operator[](std::string_view key) const;
  std::vector<Json> Items() const;
  std::vector<std::pair<std::string_view, Json>> Fields() const;

  std::string_view String(std::string_view otherwise = {}) const;
  std::vector<std::string> Strings() const;
  bool Bool(bool otherwise = false) const;
  std::optional<int64_t> Int() const;
  std::optional<double> Number() const;
  // A string's text, or a number or boolean as JSON spells it: for fields such as quantities that take either.
  std::string Scalar() const;
  // Compact JSON.
  std::string Dump() const;

  // Throws FieldError about this value.
  [[noreturn]] void Fail(const std::string& cause) const;
  // Keys and array indexes from this value down to `inner`. For a missing value, down to the nearest one that exists.
  std::vector<std::string> PathTo(const Json& inner) const;

 private:
  friend struct JsonAccess;
  // A simdjson element: this value, or the object that it is missing from.
  std::array<uintptr_t, 2> element_{};
  bool present_ = false;
};

// A value that is not what its reader needs. `what()` is the cause alone.
class FieldError : public std::runtime_error {
 public:
  FieldError(Json value, const std::string& cause) : std::runtime_error(cause), value_(value) {}
  Json value() const { return value_; }
  // `spec.containers[0].resources: cause`. Requires: the document is still valid.
  std::string Describe(const Json& root) const;

 private:
  Json value_;
};

class JsonSyntaxError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// While it lives, `tell` hears of each key that this thread looks up in a mapping, found or not. It shows which fields
// a reader depends on. One at a time; `tell` must look nothing up.
class LookupTrace {
 public:
  using Tell = std::function<void(const Json& mapping, std::string_view key)>;

  explicit LookupTrace(Tell tell);
  LookupTrace(const LookupTrace&) = delete;
  LookupTrace& operator=(const LookupTrace&) = delete;
  ~LookupTrace();

 private:
  const Tell tell_;
};

// Reuse one for many documents: it keeps its buffers.
class JsonParser {
 public:
  JsonParser();
  JsonParser(JsonParser&&) noexcept;
  JsonParser& operator=(JsonParser&&) noexcept;
  ~JsonParser();

  // Throws JsonSyntaxError. The result does not refer to `text`.
  Json Parse(std::string_view text);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster
