#pragma once

#include <chrono>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_spec.h"
#include "engine/quota/queue_tree.h"
#include "model/time.h"

namespace muster {

// Sets the gang's Wait, or clears it, and returns the queue that the gang is counted in.
// Requires: its terms, its tree and its counts are current.
QueueNode* DeriveWait(Cluster& cluster, Gang& gang, std::vector<LateMembers> late);

// Until when places are kept for a started gang's late members.
Time LateDeadline(const Cluster& cluster, const Gang& gang);
// Whether it has a pod of ours, or has no pods and is ours to admit.
bool IsOurs(const Cluster& cluster, const Gang& gang);

// A controller creates a job's pods a few at a time, so a gang that states no minimum waits for this much quiet.
inline constexpr Duration kQuietMembership = std::chrono::seconds(2);

}  // namespace muster
