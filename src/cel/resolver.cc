#include "cel/resolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace muster::cel {
namespace {

class Resolver {
 public:
  explicit Resolver(std::string variable) : scope_{std::move(variable)} {}

  void Visit(Expression& node) {
    if (node.kind == kVariable) return VisitName(node);
    if (node.kind == kMethod) JoinNamespace(node);
    if ((node.kind == kCall || node.kind == kMethod) && ExpandMacro(node)) return;
    for (Expression& operand : node.operands) Visit(operand);
    if (node.kind != kCall && node.kind != kMethod) return;
    node.overloads = FindOverloads(node.name, node.kind == kMethod, node.operands.size());
    if (!node.overloads.empty()) return;
    const size_t arguments = node.operands.size() - (node.kind == kMethod ? 1 : 0);
    throw Error(fmt::format("Muster does not support the {} {} with {} argument{}",
                            node.kind == kMethod ? "method" : "function", node.name, arguments,
                            arguments == 1 ? "" : "s"));
  }

 private:
  using enum Expression::Kind;

  void VisitName(Expression& node) const {
    if (node.name == "true" || node.name == "false" || node.name == "null") {
      node = {.literal = node.name == "null" ? Value() : Value(node.name == "true")};
      return;
    }
    const auto innermost = std::find(scope_.rbegin(), scope_.rend(), node.name);
    if (innermost == scope_.rend()) throw Error(fmt::format("unknown variable {}", node.name));
    node.slot = scope_.rend() - innermost - 1;
  }

  // `sets.contains(a, b)` looks like a method of a variable called `sets`.
  void JoinNamespace(Expression& node) const {
    const Expression& receiver = node.operands[0];
    if (receiver.kind != kVariable || std::ranges::count(scope_, receiver.name) > 0) return;
    node.kind = kCall;
    node.name = receiver.name + '.' + node.name;
    node.operands.erase(node.operands.begin());
  }

  bool ExpandMacro(Expression& node) {
    static constexpr std::array<std::pair<std::string_view, Expression::Kind>, 8> kLoops{
        {{"all", kAll},
         {"exists", kExists},
         {"exists_one", kExistsOne},
         {"existsOne", kExistsOne},
         {"filter", kFilter},
         {"map", kTransform},
         {"optMap", kOptionalMap},
         {"optFlatMap", kOptionalFlatMap}}};
    const size_t count = node.operands.size();
    if (node.kind == kCall) {
      if (node.name == "has" && count == 1) return ExpandHas(node);
      return node.name == "cel.bind" && count == 3 && ExpandScope(node, kBind, 0);
    }
    if ((node.name == "or" || node.name == "orValue") && count == 2) {
      node.kind = kOrElse;
      Visit(node);
      return true;
    }
    bool two_variables = count >= 4 && node.name.starts_with("transform");
    for (const auto& [name, kind] : kLoops) {
      if (node.name != name) continue;
      if (count == 3 || (count == 4 && kind == kTransform)) return ExpandScope(node, kind, 1);
      two_variables = count == 4 && (kind == kAll || kind == kExists || kind == kExistsOne);
    }
    if (two_variables)
      throw Error(fmt::format("Muster does not support loops with two variables, as in {}", node.name));
    return false;
  }

  bool ExpandHas(Expression& node) {
    Expression field = std::move(node.operands[0]);
    if (field.kind != kSelect || field.name.empty()) throw Error("has() needs a field, as in has(a.b)");
    node = std::move(field);
    node.kind = kHas;
    Visit(node);
    return true;
  }

  // Takes out the operand that names a variable. Of the others, all but the first can see it.
  bool ExpandScope(Expression& node, Expression::Kind kind, int variable_at) {
    const auto variable = node.operands.begin() + variable_at;
    if (variable->kind != kVariable) throw Error(fmt::format("the first argument of {} must be a name", node.name));
    std::string name = std::move(variable->name);
    node.operands.erase(variable);
    node.kind = kind;
    Visit(node.operands[0]);
    scope_.push_back(std::move(name));
    for (size_t i = 1; i < node.operands.size(); ++i) Visit(node.operands[i]);
    scope_.pop_back();
    return true;
  }

  std::vector<std::string> scope_;
};

}  // namespace

void Resolve(Expression& root, std::string variable) { Resolver(std::move(variable)).Visit(root); }

}  // namespace muster::cel
