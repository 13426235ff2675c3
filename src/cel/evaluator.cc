#include "cel/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace muster::cel {
namespace {

constexpr int64_t kCostLimit = 1'000'000;
constexpr int64_t kCostOfAnError = 50;

[[noreturn]] void WrongType(std::string_view expected, const Value& found) {
  throw Error(fmt::format("no such overload: expected {}, found {}", expected, found.TypeName()));
}

std::optional<Value> Lookup(const Value& container, const Value& key) {
  if (container.Is<Optional>()) {
    const auto& inner = container.As<Optional>().value;
    return inner ? Lookup(*inner, key) : std::nullopt;
  }
  if (container.Is<Map>()) return container.As<Map>().Find(key);
  if (!container.Is<List>()) WrongType("a map or a list", container);
  if (!key.Is<int64_t>() && !key.Is<uint64_t>()) WrongType("an int as index", key);
  const uint64_t index = key.Is<int64_t>() ? static_cast<uint64_t>(key.As<int64_t>()) : key.As<uint64_t>();
  const List& list = container.As<List>();
  return index < list.size() ? std::optional(list[index]) : std::nullopt;
}

class Evaluator {
 public:
  Evaluator(Value variable, int64_t& spent) : variables_{std::move(variable)}, spent_(spent) {}

  Value Run(const Expression& node) {
    Value result = Step(node);
    // Lists that share their items can be far larger than the work of making them.
    Spend(result.weight() > kCostLimit ? result.weight() : 1);
    return result;
  }

 private:
  using enum Expression::Kind;

  Value Step(const Expression& node) {
    const std::vector<Expression>& operands = node.operands;
    switch (node.kind) {
      case kLiteral:
        return Copy(node.literal);
      case kVariable:
        return Copy(variables_[node.slot]);
      case kList:
        return RunAll(operands);
      case kMap:
        return MakeMap(RunAll(operands));
      case kSelect:
      case kOptionalSelect:
      case kHas:
        return Select(node);
      case kCall:
      case kMethod:
        return Call(node);
      case kAnd:
      case kOr:
        return Decide(node.kind == kOr, operands, [&](const Expression& operand) { return Run(operand); });
      case kConditional:
        return Run(operands[Truth(Run(operands[0])) ? 1 : 2]);
      case kBind:
        return RunWith(Run(operands[0]), operands[1]);
      case kAll:
      case kExists:
        return Decide(node.kind == kExists, Range(operands[0]),
                      [&](const Value& v) { return RunWith(v, operands[1]); });
      case kExistsOne:
        return Collect(node).size() == 1;
      case kFilter:
      case kTransform:
        return Collect(node);
      case kOrElse:
      case kOptionalMap:
      case kOptionalFlatMap:
        break;
    }
    return ContinueOptional(node);
  }

  void Spend(int64_t cost) {
    spent_ += cost;
    if (spent_ > kCostLimit) throw Error(fmt::format("the cost limit of {} was exceeded", kCostLimit));
  }

  Value Copy(const Value& value) {
    if (!value.Is<List>() && !value.Is<Map>()) Spend(value.weight() - 1);
    return value;
  }

  static bool Truth(const Value& value) {
    if (!value.Is<bool>()) WrongType("bool", value);
    return value.As<bool>();
  }

  List RunAll(const std::vector<Expression>& nodes) {
    List values;
    values.reserve(nodes.size());
    for (const Expression& node : nodes) values.push_back(Run(node));
    return values;
  }

  Value RunWith(Value variable, const Expression& body) {
    variables_.push_back(std::move(variable));
    Value result = Run(body);
    variables_.pop_back();
    return result;
  }

  Value MakeMap(List keys_and_values) {
    Map map;
    for (size_t i = 0; i < keys_and_values.size(); i += 2) {
      Spend(std::ssize(map.entries) * keys_and_values[i].weight() / 8);
      std::erase_if(map.entries, [&](const auto& entry) { return entry.first == keys_and_values[i]; });
      map.entries.emplace_back(std::move(keys_and_values[i]), std::move(keys_and_values[i + 1]));
    }
    return map;
  }

  Value Select(const Expression& node) {
    const Value container = Run(node.operands[0]);
    const Value key = Run(node.operands[1]);
    Spend(container.weight() / 8);
    std::optional<Value> found = Lookup(container, key);
    if (node.kind == kHas) return found.has_value();
    if (node.kind == kOptionalSelect || container.Is<Optional>()) return Value::Maybe(std::move(found));
    if (found) return std::move(*found);
    if (container.Is<List>()) throw Error("index out of bounds");
    throw Error(fmt::format("no such key: {}", key.Is<std::string>() ? key.As<std::string>() : key.TypeName()));
  }

  Value Call(const Expression& node) {
    const List arguments = RunAll(node.operands);
    const Overload& overload = ChooseOverload(node.overloads, arguments);
    Spend(overload.Cost(arguments));
    Value result = overload.run(arguments);
    Spend(result.weight());
    return result;
  }

  // `||` if `decisive` is true, else `&&`. An error counts only if no item is decisive, whatever their order.
  template <typename Items, typename Test>
  bool Decide(bool decisive, const Items& items, Test test) {
    const size_t scope = variables_.size();
    std::optional<Error> first_error;
    for (const auto& item : items) {
      try {
        if (Truth(test(item)) == decisive) return decisive;
      } catch (const Error& error) {
        variables_.resize(scope);
        Spend(kCostOfAnError);  // Throws again if the error was the cost limit, which nothing can excuse.
        if (!first_error) first_error = error;
      }
    }
    if (first_error) throw Error(*first_error);
    return !decisive;
  }

  // A list's items or a map's keys.
  List Range(const Expression& node) {
    const Value range = Run(node);
    Spend(range.weight());
    if (range.Is<List>()) return range.As<List>();
    if (!range.Is<Map>()) WrongType("a list or a map", range);
    List keys;
    for (const auto& entry : range.As<Map>().entries) keys.push_back(entry.first);
    return keys;
  }

  List Collect(const Expression& node) {
    const bool filters = node.kind != kTransform || node.operands.size() == 3;
    List results;
    for (const Value& item : Range(node.operands[0])) {
      if (filters && !Truth(RunWith(item, node.operands[1]))) continue;
      results.push_back(node.kind == kTransform ? RunWith(item, node.operands.back()) : item);
    }
    return results;
  }

  Value ContinueOptional(const Expression& node) {
    Value optional = Run(node.operands[0]);
    if (!optional.Is<Optional>()) WrongType("an optional", optional);
    const std::shared_ptr<const Value> inner = optional.As<Optional>().value;
    if (node.kind == kOrElse && !inner) return Run(node.operands[1]);
    if (!inner || node.name == "or") return optional;
    if (node.kind == kOrElse) return Copy(*inner);
    Value mapped = RunWith(Copy(*inner), node.operands[1]);
    return node.kind == kOptionalMap ? Value::Maybe(std::move(mapped)) : mapped;
  }

  List variables_;
  int64_t& spent_;
};

}  // namespace

Value Evaluate(const Expression& root, Value variable, int64_t& cost) {
  return Evaluator(std::move(variable), cost).Run(root);
}

}  // namespace muster::cel
