#pragma once

#include <optional>
#include <vector>

#include "engine/policies/plan.h"

namespace muster {

// Pods that are of no use where they are, and go together if they are in the way.
using Dispensable = std::vector<Member*>;

struct Clearance {
  std::vector<const Dispensable*> chosen;
  Hold hold;  // On the room that they leave.
};

// The fewest of the candidates, the earlier for choice, whose going gives the gang its minimum in nodes and in quota.
// Nothing if that does not help, or is not needed.
std::optional<Clearance> FindInTheWay(Cluster& cluster, Gang& waiting, const std::vector<Dispensable>& candidates);

// Those of the gangs that wait for their minimum and have had nothing cleared for them: broken ones, then by rank.
std::vector<Gang*> StillWaiting(const Cluster& cluster, std::vector<Gang*> unplaced);

}  // namespace muster
