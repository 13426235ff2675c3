#pragma once

#include <string>
#include <vector>

#include "engine/cluster.h"

namespace muster {

// Merges what a gang's pods, its PodGroup and its workload say.
Terms TermsOf(const Gang& gang, const Cluster& cluster);
Rank RankOf(const Gang& gang, const std::map<std::string, PriorityClass>& classes);

// Why the gang's terms are not known, as the rest of `gang train ...`; empty if they are.
std::string DefinitionProblem(const Gang& gang);

struct QueueChoice {
  QueueNode* queue = nullptr;  // Never null: what is refused its queue is counted in the default one.
  std::string refusal;         // The rest of `gang train ...`.
  bool invalid = false;        // The queue exists, but has no spec in force.
};
// `wanted` may be empty.
QueueChoice ChooseQueue(Cluster& cluster, const std::string& ns, const std::string& wanted, bool is_hint);

// The members that its operator will add once those that exist have started. Requires: its terms are current.
std::vector<LateMembers> LateMembersOf(const Gang& gang);

}  // namespace muster
