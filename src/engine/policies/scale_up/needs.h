#pragma once

#include <optional>
#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/booking.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "model/node_request.h"
#include "model/pod.h"

namespace muster {

// An autoscaler knows only plain pods. These say in its terms what a gang or a reservation needs.

// A pod set, and what it stands for.
struct NeededPods {
  PodSet set;
  ShapeRef shape;
  const Allocation* example = nullptr;  // Into the GangRequest. Null if there are no pods to go by.
  int pods_each = 1;                    // For whole nodes: how many pods one of the set stands for,
  int surplus = 0;                      // and how many more those nodes could take.
  // It needs a domain in which nothing of its own runs yet. The autoscaler would begin in any that has room for one
  // pod.
  bool only_new_nodes = false;
};
using NodeNeeds = std::vector<NeededPods>;

NodeNeeds NeedsOfGang(Cluster& cluster, const Gang& gang, const GangRequest& request);
// For an admitted PodGroup with no pods, by its `minResources`. Empty if the nodes have room.
NodeNeeds NeedsOfPodGroup(Cluster& cluster, const Gang& gang);
// The places that the reservation is not sure of.
NodeNeeds NeedsOfBooking(Cluster& cluster, const Booking& booking);

// The nodes have room for the pods, but they must be beside other pods. No request could say that.
bool LacksOnlyCompany(Cluster& cluster, const GangRequest& request);

// Whether an autoscaler that judged each of the gang's pods by itself could get it wrong on any cluster.
// Requires: the gang waits.
bool AsksAsOne(const Gang& gang);
// Whether it sees more room on the node than there is, as it knows nothing of holds, pools, traits or bad GPUs.
bool LooksRoomier(const Cluster& cluster, NodeId node, const Shape& shape);
// The nodes that the autoscaler must not count on for the set.
std::vector<NodeId> NodesToAvoid(const Cluster& cluster, const NeededPods& needed, const NodeRequests::Open& request);

}  // namespace muster
