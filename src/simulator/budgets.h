#pragma once

#include <optional>

#include "model/pod.h"
#include "simulator/world.h"

namespace muster {

// The spec of a PodDisruptionBudget, of which the model holds only the result.
struct BudgetRule {
  int amount = 0;
  bool percent = false;
  bool bounds_unavailable = false;  // `maxUnavailable` rather than `minAvailable`.
};

// Nothing if the manifest comes with a status, which then stands. Throws FieldError.
std::optional<BudgetRule> ReadBudgetRule(const Json& budget);

bool Covers(const DisruptionBudget& budget, const Pod& pod);

// As the disruption controller counts it, taking the pods that exist for those that should. Costs O(namespace).
int DisruptionsAllowed(const DisruptionBudget& budget, const BudgetRule& rule, const PodsByPath& pods);

}  // namespace muster
