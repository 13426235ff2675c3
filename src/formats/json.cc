#include "formats/json.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace muster {

using simdjson::dom::element;
using simdjson::dom::element_type;

struct JsonAccess {
  static element Element(const Json& json) { return std::bit_cast<element>(json.element_); }
  static Json Wrap(element value) {
    Json json;
    json.element_ = std::bit_cast<decltype(json.element_)>(value);
    json.present_ = !value.is_null();
    return json;
  }
  static bool SamePlace(const Json& a, const Json& b) { return a.element_ == b.element_; }
};

namespace {

thread_local const LookupTrace::Tell* tell_of_lookup = nullptr;

[[noreturn]] void FailType(const Json& value, std::string_view wanted) {
  constexpr size_t kLongestQuote = 60;
  if (value.type() == Json::Type::kArray) value.Fail(fmt::format("expected {}, found a list", wanted));
  if (value.type() == Json::Type::kObject) value.Fail(fmt::format("expected {}, found a mapping", wanted));
  const std::string text = value.Dump();
  value.Fail(fmt::format("expected {}, found {}", wanted, text.size() > kLongestQuote ? "a long string" : text));
}

template <typename T>
T As(const Json& json, std::string_view wanted) {
  T value{};
  if (JsonAccess::Element(json).get(value) != simdjson::SUCCESS) FailType(json, wanted);
  return value;
}

// Appends the steps in reverse order.
bool FindPath(const Json& from, const Json& target, std::vector<std::string>& steps) {
  if (JsonAccess::SamePlace(from, target)) return true;
  if (from.type() == Json::Type::kObject) {
    for (const auto& [key, value] : from.Fields()) {
      if (!FindPath(value, target, steps)) continue;
      steps.emplace_back(key);
      return true;
    }
  } else if (from.type() == Json::Type::kArray) {
    const std::vector<Json> items = from.Items();
    for (size_t i = 0; i < items.size(); ++i) {
      if (!FindPath(items[i], target, steps)) continue;
      steps.push_back(fmt::to_string(i));
      return true;
    }
  }
  return false;
}

}  // namespace

Json::Type Json::type() const {
  if (!present_) return Type::kMissing;
  switch (JsonAccess::Element(*this).type()) {
    case element_type::ARRAY:
      return Type::kArray;
    case element_type::OBJECT:
      return Type::kObject;
    case element_type::STRING:
      return Type::kString;
    case element_type::BOOL:
      return Type::kBool;
    default:
      return Type::kNumber;
  }
}

Json Json::operator[](std::string_view key) const {
  if (!present_) return *this;
  if (tell_of_lookup != nullptr) (*tell_of_lookup)(*this, key);
  element value;
  if (As<simdjson::dom::object>(*this, "a mapping").at_key(key).get(value) == simdjson::SUCCESS) {
    return JsonAccess::Wrap(value);
  }
  Json missing = *this;
  missing.present_ = false;
  return missing;
}

std::vector<Json> Json::Items() const {
  std::vector<Json> items;
  if (!present_) return items;
  const auto array = As<simdjson::dom::array>(*this, "a list");
  items.reserve(array.size());
  for (element item : array) items.push_back(JsonAccess::Wrap(item));
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::Fields() const {
  std::vector<std::pair<std::string_view, Json>> fields;
  if (!present_) return fields;
  const auto object = As<simdjson::dom::object>(*this, "a mapping");
  fields.reserve(object.size());
  for (const auto field : object) fields.emplace_back(field.key, JsonAccess::Wrap(field.value));
  return fields;
}

std::string_view Json::String(std::string_view otherwise) const {
  return present_ ? As<std::string_view>(*this, "a string") : otherwise;
}

std::vector<std::string> Json::Strings() const {
  std::vector<std::string> strings;
  for (const Json& item : Items()) strings.emplace_back(item.String());
  return strings;
}

bool Json::Bool(bool otherwise) const { return present_ ? As<bool>(*this, "true or false") : otherwise; }

std::optional<int64_t> Json::Int() const {
  if (!present_) return std::nullopt;
  if (JsonAccess::Element(*this).is_int64()) return As<int64_t>(*this, "a whole number");
  const auto number = As<double>(*this, "a whole number");
  if (number != std::trunc(number) || std::abs(number) > 0x1p62) FailType(*this, "a whole number");
  return static_cast<int64_t>(number);
}

std::optional<double> Json::Number() const {
  return present_ ? std::optional(As<double>(*this, "a number")) : std::nullopt;
}

std::string Json::Scalar() const {
  if (type() != Type::kNumber && type() != Type::kBool) return std::string(String());
  return JsonAccess::Element(*this).type() == element_type::DOUBLE ? fmt::to_string(*Number()) : Dump();
}

std::string Json::Dump() const { return present_ ? simdjson::to_string(JsonAccess::Element(*this)) : "null"; }

void Json::Fail(const std::string& cause) const { throw FieldError(*this, cause); }

std::vector<std::string> Json::PathTo(const Json& inner) const {
  std::vector<std::string> steps;
  FindPath(*this, inner, steps);
  std::ranges::reverse(steps);
  return steps;
}

std::string FieldError::Describe(const Json& root) const {
  std::string path;
  for (const std::string& step : root.PathTo(value_)) {
    const bool index = step.find_first_not_of("0123456789") == std::string::npos;
    path += index ? '[' + step + ']' : (path.empty() ? "" : ".") + step;
  }
  return path.empty() ? what() : path + ": " + what();
}

LookupTrace::LookupTrace(Tell tell) : tell_(std::move(tell)) { tell_of_lookup = &tell_; }
LookupTrace::~LookupTrace() { tell_of_lookup = nullptr; }

struct JsonParser::State {
  simdjson::dom::parser parser;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::JsonParser(JsonParser&&) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&&) noexcept = default;
JsonParser::~JsonParser() = default;

Json JsonParser::Parse(std::string_view text) {
  if (text.empty()) throw JsonSyntaxError("the document is empty");
  element root;
  const simdjson::error_code error = state_->parser.parse(text.data(), text.size()).get(root);
  if (error != simdjson::SUCCESS) throw JsonSyntaxError(simdjson::error_message(error));
  return JsonAccess::Wrap(root);
}

}  // namespace muster
