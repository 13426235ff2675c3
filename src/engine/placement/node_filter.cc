#include "engine/placement/node_filter.h"

#include <algorithm>

namespace muster {
namespace {

// As in kube-scheduler, one such taint outweighs the heaviest preferred term.
constexpr int kUntoleratedPreference = -150;

bool Tolerated(const Taint& taint, const Demands& demands) {
  return std::ranges::any_of(demands.tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
}

Unsuited FirstObjection(const Node& node, const Settings& settings, const Demands& demands) {
  if (!settings.node_pool.Matches(node.labels)) return Unsuited::kOtherPool;
  if (!node.problem.empty()) return Unsuited::kUnreadable;
  if (node.cordoned && !Tolerated({.key = "node.kubernetes.io/unschedulable"}, demands)) return Unsuited::kCordoned;
  for (const Taint& taint : node.taints) {
    if (taint.effect != Taint::Effect::kPreferNoSchedule && !Tolerated(taint, demands)) return Unsuited::kTainted;
  }
  const bool selected = demands.node_selector.Matches(node.labels) &&
                        (!demands.node_affinity || demands.node_affinity->Matches(node.ref.name, node.labels));
  return selected ? Unsuited::kNo : Unsuited::kUnselected;
}

int PreferenceFor(const Node& node, const Demands& demands) {
  int preference = 0;
  for (const PreferredNodes& preferred : demands.preferred_nodes) {
    if (preferred.term.Matches(node.ref.name, node.labels)) preference += preferred.weight;
  }
  for (const Taint& taint : node.taints) {
    if (!Tolerated(taint, demands)) preference += kUntoleratedPreference;
  }
  return preference;
}

}  // namespace

std::string_view Describe(Unsuited why) {
  switch (why) {
    case Unsuited::kOtherPool:
      return "are outside this scheduler's pool";
    case Unsuited::kUnreadable:
      return "are malformed";
    case Unsuited::kCordoned:
      return "are cordoned";
    case Unsuited::kTainted:
      return "are tainted";
    case Unsuited::kUnselected:
      return "do not match the node selector or affinity";
    default:
      return {};
  }
}

Suitability Judge(const Ledger& ledger, const Settings& settings, NodeId id, const Shape& shape) {
  const Node* node = ledger.nodes().Get(id);
  if (!node) return {.unsuited = Unsuited::kGone};
  const Unsuited unsuited = FirstObjection(*node, settings, *shape.demands);
  if (unsuited != Unsuited::kNo) return {.unsuited = unsuited};
  return {.preference = PreferenceFor(*node, *shape.demands)};
}

}  // namespace muster
