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

// A stray node that came first must not tie the hold to its domain.
std::vector<NodeId> RoomiestDomain(Cluster& cluster, const GroupRequest& group, const ShapeRef& shape,
                                   std::vector<NodeId> nodes) {
  const auto domains = cluster.placer.RequiredScopes(group, &nodes);
  if (!domains || domains->empty()) return nodes;
  return std::ranges::max(
      *domains, {}, [&](const std::vector<NodeId>& domain) { return cluster.placer.rankings().Room(shape, &domain); });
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
  if (!granted && (!any_suits || cluster.now < gang.starves_from)) return std::nullopt;

  // Without a grant the nodes may have come for other work. With one, the end of the request ends the hold.
  const Duration timeout = cluster.settings.scale_up_timeout;
  const Time since = gang.HoldAwaits(Hold::Awaits::kNodes) ? gang.hold->since : cluster.now;
  Hold hold = HoldFor(cluster, gang, Hold::Label::kScaleUp, Hold::Awaits::kNodes,
                      since + (granted ? 2 * timeout : timeout / 2));
  hold.since = since;
  if (NeedsNewDomain(pods.group)) {
    arrivals = RoomiestDomain(cluster, pods.group, hardest, std::move(arrivals));
    HoldWhatFits(cluster, pods.group, {&arrivals}, txn, hold);
  } else {
    HoldWhatFits(cluster, pods.group, {&arrivals, nullptr}, txn, hold);
  }
  const Hold* old = gang.HoldAwaits(Hold::Awaits::kNodes) ? gang.hold : nullptr;
  const bool is_better = old ? std::pair(hold.places.size(), hold.expires) > std::pair(old->places.size(), old->expires)
                             : !hold.places.empty();
  if (!is_better) return std::nullopt;
  return Plan{.hold = std::move(hold)};
}

}  // namespace muster
