#include "engine/constraints/pods/pod_affinity.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <iterator>
#include <utility>
#include <vector>

#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/constraints/pods/selector_index.h"
#include "engine/ledger/allocation.h"

namespace muster {
namespace {

// What a placed pod's required affinity adds to the score of a pod that it selects, as in kube-scheduler.
constexpr int kRequiredAffinityWeight = 1;

struct AffinityCheck final : NodeCheck {
  // Pods that a term links to the one being checked.
  struct Link {
    const Domains* level;
    const Headcounts* pods;
    Obstacle obstacle = Obstacle::kNone;  // For a term that is required.
    int weight = 0;                       // Otherwise. Below 0 if it repels.
  };

  explicit AffinityCheck(const NodeTable& node_table) : nodes(node_table) {}

  Obstacle Refusal(NodeId node) const override {
    for (const Link& link : links) {
      if (link.obstacle == Obstacle::kNone) continue;
      const Headcount near = link.pods->Around(nodes, *link.level, node);
      const bool labelled = link.level->of_node[Index(node)] != Domains::kNone;
      if (link.obstacle == Obstacle::kAffinity ? !labelled || (!first_of_kind && near.present == 0) : near.any())
        return link.obstacle;
    }
    return Obstacle::kNone;
  }

  bool HasPreferences() const override {
    return std::ranges::any_of(links, [](const Link& link) { return link.weight != 0 && !link.pods->empty(); });
  }

  int Preference(NodeId node) const override {
    int score = 0;
    for (const Link& link : links) {
      if (link.weight == 0) continue;
      const Headcount near = link.pods->Around(nodes, *link.level, node);
      score += link.weight * (near.present + (link.weight < 0 ? near.held : 0));
    }
    return score;
  }

  // `ban` is what a required anti-affinity term makes of a node near `pods`.
  void Add(const PodAffinityTerm& term, bool repels, const Headcounts& pods, Obstacle ban) {
    const int weight = repels ? -term.weight : std::max(term.weight, kRequiredAffinityWeight);
    links.push_back({&nodes.DomainsOf(term.topology_key), &pods, weight == 0 ? ban : Obstacle::kNone, weight});
  }

  const NodeTable& nodes;
  boost::container::small_vector<Link, 2> links;  // In the order in which refusals are reported.
  // No pod matches the required terms but this one, which may therefore start the group anywhere.
  bool first_of_kind = false;
};

class PodAffinityConstraint final : public Constraint {
 public:
  PodAffinityConstraint(const NodeTable& nodes, PodCounter& counter) : nodes_(nodes), counter_(counter) {}

  void Add(const Allocation& allocation) override { CountTerms(allocation, 1); }
  void Remove(const Allocation& allocation) override { CountTerms(allocation, -1); }

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    AffinityCheck check(nodes_);
    if (pod.relations) AddOwnTerms(pod, check);
    placed_terms_.ForCandidates(pod.labels, [&](const PlacedTerm& placed) {
      if (counter_.Matches(placed.term, pod))
        check.Add(placed.term, placed.repels, placed.owners, Obstacle::kOthersAntiAffinity);
    });
    return check.links.empty() ? nullptr : std::make_unique<AffinityCheck>(std::move(check));
  }

 private:
  // A term, and the placed pods that carry it.
  struct PlacedTerm {
    PodAffinityTerm term;
    bool repels = false;
    Headcounts owners;
  };

  void CountTerms(const Allocation& allocation, int change) {
    const Relations& relations = *allocation.pod->relations;
    for (const PodAffinityTerm& term : relations.affinity) CountTerm(term, /*repels=*/false, allocation, change);
    for (const PodAffinityTerm& term : relations.anti_affinity) CountTerm(term, /*repels=*/true, allocation, change);
  }

  void CountTerm(const PodAffinityTerm& term, bool repels, const Allocation& allocation, int change) {
    if (!term.selector) return;
    const Anchor anchor(*term.selector);
    std::vector<PlacedTerm>& peers = placed_terms_.At(anchor);
    auto placed =
        std::ranges::find_if(peers, [&](const PlacedTerm& p) { return p.repels == repels && p.term == term; });
    if (placed == peers.end()) placed = peers.insert(placed, {.term = term, .repels = repels});
    placed->owners.Count(nodes_, allocation, change);
    if (!placed->owners.empty()) return;
    peers.erase(placed);
    placed_terms_.Prune(anchor);
  }

  void AddOwnTerms(const Pod& pod, AffinityCheck& check) {
    counter_.Trim();
    std::vector<PodAffinityTerm> required;
    std::ranges::copy_if(pod.relations->affinity, std::back_inserter(required),
                         [](const PodAffinityTerm& term) { return term.weight == 0; });
    if (!required.empty()) AddRequired(pod, required, check);
    for (const PodAffinityTerm& term : pod.relations->affinity) {
      if (term.weight != 0) check.Add(term, /*repels=*/false, counter_.Matching({&term, 1}), Obstacle::kNone);
    }
    for (const PodAffinityTerm& term : pod.relations->anti_affinity)
      check.Add(term, /*repels=*/true, counter_.Matching({&term, 1}), Obstacle::kAntiAffinity);
  }

  // A partner must match every required term, not just the one whose domain it is counted in.
  void AddRequired(const Pod& pod, const std::vector<PodAffinityTerm>& required, AffinityCheck& check) {
    const Headcounts& partners = counter_.Matching(required);
    check.first_of_kind = counter_.MatchesAll(required, pod);
    for (const PodAffinityTerm& term : required) {
      const Domains& level = nodes_.DomainsOf(term.topology_key);
      check.first_of_kind &= std::ranges::none_of(partners, [&](const auto& item) {
        return item.second.present > 0 && level.of_node[Index(item.first)] != Domains::kNone;
      });
      check.links.push_back({&level, &partners, Obstacle::kAffinity});
    }
  }

  const NodeTable& nodes_;
  PodCounter& counter_;
  SelectorIndex<PlacedTerm> placed_terms_;
};

}  // namespace

std::unique_ptr<Constraint> MakePodAffinityConstraint(const NodeTable& nodes, PodCounter& counter) {
  return std::make_unique<PodAffinityConstraint>(nodes, counter);
}

}  // namespace muster
