#include "engine/policies/scale_up/arrivals.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/gangs/gang_request.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/policies/shared/place_each.h"

namespace muster {
namespace {

bool NeedsNewDomain(const GroupRequest& group) {
  return !group.topology.required_level.empty() || std::ranges::any_of(group.children, NeedsNewDomain);
}

}  // namespace

std::optional<Plan> HoldArrivals(Cluster& cluster, const NodeRequests::Open& request) {
  Gang& gang = *request.gang;
  // A gang that has begun holds what it can already, and one with victims has its place.
  if (gang.phase != GangPhase::kStarting || gang.HoldAwaits(Hold::Awaits::kVictims)) return std::nullopt;
  const GangRequest pods = MinimumRequest(cluster, gang);
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, gang, txn);
  if (QuotaRefusalFor(cluster, gang, pods.quota)) return std::nullopt;

  const NodeTable& nodes = cluster.ledger.nodes();
  const ShapeRef hardest = CountShapes(pods.group.AllPods())[0].shape;
  std::vector<NodeId> arrivals;
  bool any_suits = false;
  ForEachNode(nullptr, nodes.size(), [&](NodeId node) {
    if (!nodes.Get(node) || !request.CameLater(nodes.name(node))) return;
    arrivals.push_back(node);
    const NodeState& state = cluster.ledger.state(node);
    any_suits |= Room(state, state.free, *hardest) > 0 && cluster.ledger.Filter(node, *hardest).suited();
  });
  const auto answer = cluster.node_requests.answers.find(request.name);
  const bool granted =
      answer != cluster.node_requests.answers.end() && answer->second.state == NodeRequestAnswer::State::kGranted;
  if (!granted && !any_suits) return std::nullopt;

  // The request's own time runs out first, and that ends the hold.
  Hold hold = HoldFor(cluster, gang, Hold::Label::kScaleUp, Hold::Awaits::kNodes,
                      cluster.now + 2 * cluster.settings.scale_up_timeout);
  if (NeedsNewDomain(pods.group)) {
    HoldWhatFits(cluster, pods.group, {&arrivals}, txn, hold);
  } else {
    HoldWhatFits(cluster, pods.group, {&arrivals, nullptr}, txn, hold);
  }
  if (hold.places.size() <= (gang.HoldAwaits(Hold::Awaits::kNodes) ? gang.hold->places.size() : 0)) return std::nullopt;
  return Plan{.hold = std::move(hold)};
}

}  // namespace muster
