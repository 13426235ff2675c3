#pragma once

#include "engine/base/reason.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"

namespace muster {

// Adds what has become of the gang's request for nodes, if it has or had one.
void TellOfScaleUp(const Cluster& cluster, const Gang& gang, WaitingMessage& message);

// Whether the gang's pods may ask an autoscaler for nodes themselves, by the reason `Unschedulable`. O(members).
bool AsksByItsPods(const Cluster& cluster, const Gang& gang);
// For a member of such a gang: whether a node that came for it could help.
bool NodeCouldHelp(const Member& member, const WaitingMessage& message);

}  // namespace muster
