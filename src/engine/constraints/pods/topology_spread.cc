#include "engine/constraints/pods/topology_spread.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/nodes/node_match.h"

namespace muster {
namespace {

// One constraint's counts.
struct Spread {
  const Domains* domains = nullptr;
  std::vector<int> crowd;  // By domain: matching pods and holds.
  int limit = 0;           // Required: the largest crowd that the pod may join.
  int weight = 0;          // Otherwise: what each pod of a crowd costs,
  int unlabelled = 0;      // and the crowd that a node in no domain is scored as.
};

struct SpreadCheck final : NodeCheck {
  Obstacle Refusal(NodeId node) const override {
    for (const Spread& spread : required) {
      const int domain = spread.domains->of_node[Index(node)];
      if (domain == Domains::kNone) return Obstacle::kLacksSpreadLabel;
      if (spread.crowd[domain] > spread.limit) return Obstacle::kSkew;
    }
    return {};
  }

  bool HasPreferences() const override { return !preferred.empty(); }

  int Preference(NodeId node) const override {
    int cost = 0;
    for (const Spread& spread : preferred) {
      const int domain = spread.domains->of_node[Index(node)];
      cost += spread.weight * (domain == Domains::kNone ? spread.unlabelled : spread.crowd[domain]);
    }
    return -cost;
  }

  std::vector<Spread> required;
  std::vector<Spread> preferred;
};

class TopologySpreadConstraint final : public Constraint {
 public:
  TopologySpreadConstraint(const NodeTable& nodes, PodCounter& counter) : nodes_(nodes), counter_(counter) {}

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    if (!pod.relations || pod.relations->spread.empty()) return nullptr;
    auto check = std::make_unique<SpreadCheck>();
    for (const SpreadConstraint& constraint : pod.relations->spread) {
      (constraint.required ? check->required : check->preferred).push_back(Measure(pod, constraint));
    }
    return check;
  }

 private:
  Spread Measure(const Pod& pod, const SpreadConstraint& constraint) {
    constexpr int kLeftOut = std::numeric_limits<int>::max();
    const std::vector<char> included = IncludedNodes(pod, constraint);
    const Domains& domains = nodes_.DomainsOf(constraint.topology_key);
    Spread spread{.domains = &domains, .crowd = std::vector<int>(domains.values.size())};
    // Holds are left out of these: one that lapses must not turn out to have excused a skew.
    std::vector<int> settled(domains.values.size(), kLeftOut);
    for (size_t node = 0; node < included.size(); ++node) {
      if (included[node] != 0) settled[domains.of_node[node]] = 0;
    }
    // kube-scheduler counts no pod for an empty selector.
    if (constraint.selector && !constraint.selector->requirements.empty()) {
      const PodAffinityTerm peers{.selector = constraint.selector, .namespaces = {pod.ref.ns}};
      for (const auto& [node, count] : counter_.Matching({&peers, 1})) {
        if (included[Index(node)] == 0) continue;
        const int domain = domains.of_node[Index(node)];
        settled[domain] += count.present - count.leaving;
        spread.crowd[domain] += count.present - count.leaving + count.held;
        spread.unlabelled = std::max(spread.unlabelled, spread.crowd[domain]);
      }
    }
    const auto domain_count = std::ssize(settled) - std::ranges::count(settled, kLeftOut);
    const int fewest = domain_count < std::max(constraint.min_domains, 1) ? 0 : std::ranges::min(settled);
    const int self = constraint.selector && constraint.selector->Matches(pod.labels) ? 1 : 0;
    spread.limit = fewest - self + std::min(constraint.max_skew, kLeftOut - fewest);
    // kube-scheduler also weighs by the logarithm of the number of domains.
    spread.weight = static_cast<int>(std::bit_width(static_cast<size_t>(domain_count) + 1));
    ++spread.unlabelled;
    return spread;
  }

  // By node: whether it and its pods count. It needs the keys of all the pod's constraints that are as strict.
  std::vector<char> IncludedNodes(const Pod& pod, const SpreadConstraint& constraint) {
    std::vector<char> included =
        constraint.honor_node_affinity ? SelectedNodes(pod.demands) : std::vector<char>(nodes_.size(), 1);
    for (const SpreadConstraint& other : pod.relations->spread) {
      if (other.required != constraint.required) continue;
      const std::vector<int>& domain_of = nodes_.DomainsOf(other.topology_key).of_node;
      for (size_t node = 0; node < included.size(); ++node) {
        if (domain_of[node] == Domains::kNone) included[node] = 0;
      }
    }
    if (!constraint.honor_taints) return included;
    for (size_t node = 0; node < included.size(); ++node) {
      if (included[node] != 0 && !ToleratesHardTaints(*pod.demands, *nodes_.Get(NodeId(node)))) included[node] = 0;
    }
    return included;
  }

  // By node: whether it passes the node selector and affinity. The members of a gang ask in a row, so the last answer
  // is kept.
  const std::vector<char>& SelectedNodes(const std::shared_ptr<const Demands>& demands) {
    if (selected_for_ && selected_at_ == nodes_.layout_version() &&
        selected_for_->node_selector == demands->node_selector &&
        selected_for_->node_affinity == demands->node_affinity) {
      return selected_;
    }
    selected_for_ = demands;
    selected_at_ = nodes_.layout_version();
    selected_.assign(nodes_.size(), 0);
    for (size_t i = 0; i < selected_.size(); ++i) {
      const Node* node = nodes_.Get(NodeId(i));
      if (node != nullptr && SelectsNode(*demands, *node)) selected_[i] = 1;
    }
    return selected_;
  }

  const NodeTable& nodes_;
  PodCounter& counter_;
  std::shared_ptr<const Demands> selected_for_;
  uint64_t selected_at_ = 0;
  std::vector<char> selected_;
};

}  // namespace

std::unique_ptr<Constraint> MakeTopologySpreadConstraint(const NodeTable& nodes, PodCounter& counter) {
  return std::make_unique<TopologySpreadConstraint>(nodes, counter);
}

}  // namespace muster
