#include "engine/explain/scale_up.h"

#include <algorithm>
#include <string>

#include "engine/gangs/node_requests.h"
#include "engine/policies/scale_up/headroom.h"
#include "engine/policies/scale_up/needs.h"

namespace muster {
namespace {

bool LacksNodes(const WaitingMessage& message) {
  using enum ReasonCode;
  const ReasonCode code = message.code;
  return code == kNoSuitableNode || code == kInsufficientCapacity || code == kConstraintsUnmet ||
         code == kTopologyUnmet || code == kSearchIncomplete ||
         (code == kQuotaExceeded && message.cluster_is_too_small);
}

}  // namespace

void TellOfScaleUp(const Cluster& cluster, const Gang& gang, WaitingMessage& message) {
  if (cluster.settings.autoscaler == Autoscaler::kNone || !LacksNodes(message)) return;
  const NodeRequests& requests = cluster.node_requests;
  const std::string owner = OwnerKeyOf(gang);
  const auto failure = requests.failures.find(owner);
  const bool failed = failure != requests.failures.end();
  if (requests.open.contains(owner)) {
    message.code = ReasonCode::kWaitingForNodes;
    message.text += ". The autoscaler has been asked for nodes";
    if (failed) message.text += " again. The last request failed: " + failure->second.why;
  } else if (failed) {
    message.code = ReasonCode::kScaleUpFailed;
    message.text += ". Its request for nodes failed: " + failure->second.why;
  } else if (IsLimited(gang) && std::ranges::none_of(gang.members, &Member::within_limits)) {
    message.text += ". No nodes are asked for, as its queue has no room for it beside the work that is ahead";
  }
}

bool AsksByItsPods(const Cluster& cluster, const Gang& gang) {
  return cluster.settings.autoscaler == Autoscaler::kNone || !gang.queued() || !AsksAsOne(gang);
}

bool NodeCouldHelp(const Member& member, const WaitingMessage& message) {
  return LacksNodes(message) && (member.within_limits || !IsLimited(*member.gang));
}

}  // namespace muster
