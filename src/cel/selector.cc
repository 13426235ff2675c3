#include "cel/selector.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "cel/evaluator.h"
#include "cel/parser.h"
#include "cel/resolver.h"

namespace muster {
namespace {

using cel::Value;

// Values with names such as `domain/name`, as a map of maps in which an unknown domain is empty.
class ByDomain {
 public:
  explicit ByDomain(std::string_view driver) : driver_(driver) {}

  void Add(std::string_view name, Value value) {
    const size_t slash = name.find('/');
    const std::string_view domain = slash == std::string_view::npos ? driver_ : name.substr(0, slash);
    domains_[domain].entries.emplace_back(std::string(name.substr(slash + 1)), std::move(value));
  }

  Value Finish() && {
    cel::Map all{.has_every_key = true};
    for (auto& [domain, values] : domains_) all.entries.emplace_back(std::string(domain), std::move(values));
    return all;
  }

 private:
  std::string_view driver_;
  std::map<std::string_view, cel::Map> domains_;
};

Value ScalarValue(std::string_view name, const DeviceAttribute::Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return *number;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const std::string& text = std::get<DeviceAttribute::Version>(value).text;
  std::optional<cel::Semver> version = cel::Semver::Parse(text);
  if (!version) throw cel::Error(fmt::format("attribute {} is not a semantic version: {}", name, text));
  return std::move(*version);
}

Value AttributeValue(const DeviceAttribute& attribute) {
  if (attribute.list.empty()) return ScalarValue(attribute.name, attribute.value);
  cel::List items;
  items.reserve(attribute.list.size());
  for (const DeviceAttribute::Value& item : attribute.list) items.push_back(ScalarValue(attribute.name, item));
  return items;
}

Value DeviceValue(std::string_view driver, const Device& device) {
  ByDomain attributes(driver);
  for (const DeviceAttribute& attribute : device.attributes) attributes.Add(attribute.name, AttributeValue(attribute));
  ByDomain capacities(driver);
  for (const DeviceCapacity& capacity : device.capacity) capacities.Add(capacity.name, cel::Quantity{capacity.total});
  return cel::Map{{{std::string("driver"), std::string(driver)},
                   {std::string("attributes"), std::move(attributes).Finish()},
                   {std::string("capacity"), std::move(capacities).Finish()},
                   {std::string("allowMultipleAllocations"), device.shareable}}};
}

}  // namespace

DeviceSelector::DeviceSelector(std::string_view source) {
  try {
    cel::Expression root = cel::Parse(source);
    cel::Resolve(root, "device");
    root_ = std::make_shared<const cel::Expression>(std::move(root));
  } catch (const cel::Error& error) {
    problem_ = error.what();
  }
}

DeviceSelector::Verdict DeviceSelector::Evaluate(std::string_view driver, const Device& device) const {
  if (!root_) return {.error = problem_};
  Verdict verdict;
  try {
    const Value result = cel::Evaluate(*root_, DeviceValue(driver, device), verdict.cost);
    if (!result.Is<bool>()) throw cel::Error(fmt::format("the result is of type {}, not bool", result.TypeName()));
    verdict.matches = result.As<bool>();
  } catch (const cel::Error& error) {
    verdict.error = error.what();
  }
  return verdict;
}

}  // namespace muster
