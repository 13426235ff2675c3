#include "engine/rules/pods/pod_affinity.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/ledger/node_table.h"
#include "engine/rules/pods/domain_sums.h"

namespace muster {
namespace {

// What a placed pod's required affinity adds to the score of a pod that it selects, as in kube-scheduler.
constexpr int kRequiredAffinityWeight = 1;

struct AffinityCheck final : NodeCheck {
  struct Need {
    const Domains* domains;
    DomainSums partners;
  };

  std::string_view Refusal(NodeId node) const override {
    const auto met = [&](const Need& need) {
      return need.domains->of_node[Index(node)] != Domains::kNone && (first_of_kind || need.partners.Around(node) > 0);
    };
    if (!std::ranges::all_of(needs, met)) return "do not match the pod's affinity to other pods";
    if (shunned.Around(node) > 0) return "do not match the pod's anti-affinity";
    if (shunning.Around(node) > 0) return "are ruled out by another pod's anti-affinity";
    return {};
  }

  int Preference(NodeId node) const override { return score.Around(node); }

  bool empty() const { return needs.empty() && shunned.empty() && shunning.empty() && score.empty(); }

  std::vector<Need> needs;
  // No pod matches the required terms but this one, which may therefore start the group anywhere.
  bool first_of_kind = false;
  DomainSums shunned;   // Pods that this one must avoid.
  DomainSums shunning;  // Pods that must avoid this one.
  DomainSums score;
};

class PodAffinityRule final : public Rule {
 public:
  PodAffinityRule(const NodeTable& nodes, Census& census) : nodes_(nodes), census_(census) {}

  void Add(const Occupant& occupant) override { CountTerms(occupant, 1); }
  void Remove(const Occupant& occupant) override { CountTerms(occupant, -1); }

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    AffinityCheck check;
    placed_terms_.ForCandidates(pod.labels, [&](const PlacedTerm& placed) {
      if (census_.Matches(placed.term, pod)) Weigh(placed.term, placed.repels, placed.owners, check.shunning, check);
    });
    if (pod.relations) AddOwnTerms(pod, check);
    return check.empty() ? nullptr : std::make_unique<AffinityCheck>(std::move(check));
  }

 private:
  // A term, and the placed pods that carry it.
  struct PlacedTerm {
    PodAffinityTerm term;
    bool repels = false;
    Headcounts owners;
  };

  void CountTerms(const Occupant& occupant, int change) {
    const Relations* relations = occupant.pod->relations.get();
    if (relations == nullptr) return;
    for (const PodAffinityTerm& term : relations->affinity) CountTerm(term, /*repels=*/false, occupant, change);
    for (const PodAffinityTerm& term : relations->anti_affinity) CountTerm(term, /*repels=*/true, occupant, change);
  }

  void CountTerm(const PodAffinityTerm& term, bool repels, const Occupant& occupant, int change) {
    if (!term.selector) return;
    const Anchor anchor(*term.selector);
    std::vector<PlacedTerm>& peers = placed_terms_.At(anchor);
    auto placed =
        std::ranges::find_if(peers, [&](const PlacedTerm& p) { return p.repels == repels && p.term == term; });
    if (placed == peers.end()) placed = peers.insert(placed, {.term = term, .repels = repels});
    placed->owners.Count(occupant, change);
    if (!placed->owners.empty()) return;
    peers.erase(placed);
    placed_terms_.Prune(anchor);
  }

  // Adds the effect of a term between the pod being checked and `others`: to `bans` if it forbids, else to the score.
  void Weigh(const PodAffinityTerm& term, bool repels, const Headcounts& others, DomainSums& bans,
             AffinityCheck& check) const {
    const Domains& domains = nodes_.DomainsOf(term.topology_key);
    for (const auto& [node, count] : others) {
      if (!repels) {
        check.score.Add(domains, node, std::max(term.weight, kRequiredAffinityWeight) * count.present);
      } else if (term.weight == 0) {
        bans.Add(domains, node, 1);
      } else {
        check.score.Add(domains, node, -term.weight * (count.present + count.held));
      }
    }
  }

  void AddOwnTerms(const Pod& pod, AffinityCheck& check) {
    std::vector<PodAffinityTerm> required;
    for (const PodAffinityTerm& term : pod.relations->affinity) {
      if (term.weight == 0) {
        required.push_back(term);
      } else {
        Weigh(term, /*repels=*/false, census_.Matching({term}), check.shunned, check);
      }
    }
    for (const PodAffinityTerm& term : pod.relations->anti_affinity) {
      Weigh(term, /*repels=*/true, census_.Matching({term}), check.shunned, check);
    }
    if (!required.empty()) AddNeeds(pod, required, check);
  }

  // A partner must match every required term, not just the one whose domain it is counted in.
  void AddNeeds(const Pod& pod, const std::vector<PodAffinityTerm>& required, AffinityCheck& check) {
    const Headcounts& partners = census_.Matching(required);
    check.first_of_kind = census_.MatchesAll(required, pod);
    for (const PodAffinityTerm& term : required) {
      AffinityCheck::Need need{.domains = &nodes_.DomainsOf(term.topology_key)};
      for (const auto& [node, count] : partners) need.partners.Add(*need.domains, node, count.present);
      if (!need.partners.empty()) check.first_of_kind = false;
      check.needs.push_back(std::move(need));
    }
  }

  const NodeTable& nodes_;
  Census& census_;
  SelectorIndex<PlacedTerm> placed_terms_;
};

}  // namespace

std::unique_ptr<Rule> MakePodAffinityRule(const NodeTable& nodes, Census& census) {
  return std::make_unique<PodAffinityRule>(nodes, census);
}

}  // namespace muster
