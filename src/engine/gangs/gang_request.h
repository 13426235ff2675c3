#pragma once

#include <list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/placement/group_request.h"
#include "engine/quota/quota.h"

namespace muster {

// The pods that one attempt places for a gang: waiting members, and placeholders for those still to be created.
struct GangRequest {
  std::vector<Member*> members;
  std::list<Placeholder> placeholders;
  GroupRequest group;  // All of those, in the gang's tree.
  Quota quota;
  std::optional<QuotaRefusal> steered;  // The limit on a class of GPUs that keeps the group off some nodes.
};

// What completes the gang's minimum. Requires: the gang is in line for it.
GangRequest MinimumRequest(Cluster& cluster, const Gang& gang);
// For a gang with more waiting members than it needs, and unlike ones: the same from those easiest to place.
std::optional<GangRequest> EasiestRequest(Cluster& cluster, const Gang& gang);
// For members above the minimum.
GangRequest SpareRequest(Cluster& cluster, const Gang& gang, std::vector<Member*> members);

// Arranges pods in the gang's tree, each in the part that goes with it, beside the members that stay where they are.
GroupRequest ArrangeInTree(const Gang& gang, std::span<const std::pair<PodRequest, int>> pods);

}  // namespace muster
