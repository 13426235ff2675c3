#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/reason.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_spec.h"
#include "engine/quota/queue_tree.h"
#include "model/pod.h"

namespace muster {

// Merges what a gang's pods, its PodGroup and its workload say, into its terms and the root of its GangSpec.
void DeriveTerms(Gang& gang, const Cluster& cluster);
Rank RankOf(const Gang& gang, const std::map<std::string, PriorityClass>& classes);
// Why the gang's terms are not known; null if they are.
std::unique_ptr<Reason> DefinitionProblem(const Gang& gang);

struct QueueChoice {
  QueueNode* queue = nullptr;  // Never null: what is refused its queue is counted in the default one.
  std::unique_ptr<Reason> refusal;
};
// `wanted` may be empty.
QueueChoice ChooseQueue(Cluster& cluster, const std::string& ns, const std::string& wanted, bool is_hint);

// The members that its operator will add once those that exist have started. Requires: its terms are current.
std::vector<LateMembers> LateMembersOf(const Gang& gang);

}  // namespace muster
