#include "simulator/budgets.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>

namespace muster {

std::optional<BudgetRule> ReadBudgetRule(const Json& budget) {
  if (budget["status"]["observedGeneration"].Int().value_or(0) > 0) return std::nullopt;
  const Json spec = budget["spec"];
  if (spec["maxUnavailable"] && spec["minAvailable"]) spec.Fail("give minAvailable or maxUnavailable, not both");
  BudgetRule rule{.bounds_unavailable = static_cast<bool>(spec["maxUnavailable"])};
  const Json value = spec[rule.bounds_unavailable ? "maxUnavailable" : "minAvailable"];
  if (!value) return rule;
  std::string text = value.Scalar();
  rule.percent = text.ends_with('%');
  if (rule.percent) text.pop_back();
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rule.amount);
  if (error != std::errc() || end != text.data() + text.size() || rule.amount < 0 ||
      (rule.percent && rule.amount > 100)) {
    value.Fail("expected a number of pods or a percentage, found " + value.Dump());
  }
  return rule;
}

bool Covers(const DisruptionBudget& budget, const Pod& pod) {
  return budget.ref.ns == pod.ref.ns && budget.selector && budget.selector->Matches(pod.labels);
}

int DisruptionsAllowed(const DisruptionBudget& budget, const BudgetRule& rule, const PodsByPath& pods) {
  int64_t expected = 0;
  int64_t healthy = 0;
  for (auto it = pods.lower_bound(budget.ref.ns + '/'); it != pods.end() && it->second.ref.ns == budget.ref.ns; ++it) {
    const Pod& pod = it->second;
    if (!Covers(budget, pod) || pod.finished()) continue;
    ++expected;
    healthy += pod.ready && !pod.terminating ? 1 : 0;
  }
  const int64_t amount = rule.percent ? (rule.amount * expected + 99) / 100 : rule.amount;
  const int64_t needed = rule.bounds_unavailable ? std::max<int64_t>(0, expected - amount) : amount;
  return static_cast<int>(std::max<int64_t>(0, healthy - needed));
}

}  // namespace muster
