#include "objects/selectors.h"

#include <algorithm>
#include <string>
#include <vector>

#include "objects/fields.h"

namespace muster {
namespace {

Requirement ReadRequirement(const Json& expression) {
  using Op = Requirement::Op;
  Requirement requirement{.key = std::string(Required(expression, "key").String())};
  requirement.op = ReadChoice<Op, UnsupportedField>(Required(expression, "operator"), Op::kIn,
                                                    {{"In", Op::kIn},
                                                     {"NotIn", Op::kNotIn},
                                                     {"Exists", Op::kExists},
                                                     {"DoesNotExist", Op::kDoesNotExist},
                                                     {"Gt", Op::kGt},
                                                     {"Lt", Op::kLt}});
  const Json values = expression["values"];
  for (const Json& value : values.Items()) requirement.values.emplace_back(ReadText(value));
  const size_t count = requirement.values.size();
  if (requirement.op == Op::kIn || requirement.op == Op::kNotIn) {
    if (count == 0) values.Fail("In and NotIn need at least one entry in \"values\"");
  } else if (requirement.op == Op::kGt || requirement.op == Op::kLt) {
    if (count != 1) values.Fail("Gt and Lt need exactly one entry in \"values\"");
  } else if (count != 0) {
    values.Fail("Exists and DoesNotExist take no values");
  }
  return requirement;
}

void AppendRequirements(const Json& expressions, std::vector<Requirement>& requirements) {
  for (const Json& expression : expressions.Items()) requirements.push_back(ReadRequirement(expression));
}

}  // namespace

LabelSelector ReadMatchLabels(const Json& mapping) {
  LabelSelector selector;
  for (const auto& [key, value] : mapping.Fields()) {
    selector.requirements.push_back({.key = std::string(key), .values = {std::string(ReadText(value))}});
  }
  // Equal mappings must give equal selectors, whatever the order of their keys.
  std::ranges::sort(selector.requirements, {}, &Requirement::key);
  return selector;
}

std::optional<LabelSelector> ReadLabelSelector(const Json& selector) {
  if (!selector) return std::nullopt;
  // Bare labels here would otherwise read as a selector that matches everything.
  RefuseUnknownKeys(selector, {"matchLabels", "matchExpressions"});
  LabelSelector result = ReadMatchLabels(selector["matchLabels"]);
  AppendRequirements(selector["matchExpressions"], result.requirements);
  return result;
}

NodeSelectorTerm ReadNodeSelectorTerm(const Json& term) {
  NodeSelectorTerm result;
  AppendRequirements(term["matchExpressions"], result.labels);
  AppendRequirements(term["matchFields"], result.fields);
  return result;
}

std::optional<NodeSelector> ReadNodeSelector(const Json& selector) {
  if (!selector) return std::nullopt;
  NodeSelector result;
  for (const Json& term : Required(selector, "nodeSelectorTerms").Items()) {
    result.terms.push_back(ReadNodeSelectorTerm(term));
  }
  return result;
}

}  // namespace muster
