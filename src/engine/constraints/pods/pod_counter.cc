#include "engine/constraints/pods/pod_counter.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <variant>

namespace muster {
namespace {

constexpr size_t kMaxQuestions = 512;

Anchor AnchorOf(std::span<const PodAffinityTerm> terms) {
  return terms.front().selector ? Anchor(*terms.front().selector) : Anchor({});
}

}  // namespace

void Headcounts::Count(const NodeTable& nodes, const Allocation& allocation, int change) {
  const Headcount one =
      allocation.held ? Headcount{.held = change} : Headcount{change, allocation.pod->terminating ? change : 0};
  Headcount& count = by_node_[allocation.node];
  count.Add(one);
  if (!count.any()) by_node_.erase(allocation.node);
  if (layout_version_ != nodes.layout_version()) by_level_.clear();
  for (auto& [level, by_domain] : by_level_) by_domain[level->of_node[Index(allocation.node)]].Add(one);
}

Headcount Headcounts::Around(const NodeTable& nodes, const Domains& level, NodeId node) const {
  constexpr size_t kFewNodes = 8;
  const int domain = level.of_node[Index(node)];
  Headcount sum;
  if (domain == Domains::kNone) return sum;
  if (by_node_.size() <= kFewNodes) {
    for (const auto& [other, count] : by_node_) {
      if (level.of_node[Index(other)] == domain) sum.Add(count);
    }
    return sum;
  }
  if (std::exchange(layout_version_, nodes.layout_version()) != nodes.layout_version()) by_level_.clear();
  auto known = std::ranges::find_if(by_level_, [&](const auto& item) { return item.first == &level; });
  if (known == by_level_.end()) {
    known = by_level_.insert(known, {&level, {}});
    for (const auto& [other, count] : by_node_) known->second[level.of_node[Index(other)]].Add(count);
  }
  const auto found = known->second.find(domain);
  return found == known->second.end() ? sum : found->second;
}

bool PodCounter::Set(const Object& object) {
  const auto* ns = std::get_if<Namespace>(&object);
  return ns != nullptr && SetNamespaceLabels(ns->ref.name, ns->labels);
}

bool PodCounter::Forget(const Object& object) {
  const auto* ns = std::get_if<Namespace>(&object);
  if (ns == nullptr) return false;
  const bool changed = SetNamespaceLabels(ns->ref.name, {});
  namespace_labels_.erase(ns->ref.name);
  return changed;
}

bool PodCounter::SetNamespaceLabels(const std::string& name, const Labels& labels) {
  Labels& known = namespace_labels_[name];
  if (known == labels) return false;
  known = labels;
  const auto reads_labels = [](const PodAffinityTerm& term) { return term.namespace_selector.has_value(); };
  for (auto next = questions_.begin(); next != questions_.end();) {
    const auto question = next++;
    if (std::ranges::any_of(question->terms, reads_labels)) Drop(question);
  }
  return true;
}

bool PodCounter::Matches(const PodAffinityTerm& term, const Pod& pod) const {
  if (!term.selector || !term.selector->Matches(pod.labels)) return false;
  if (std::ranges::find(term.namespaces, pod.ref.ns) != term.namespaces.end()) return true;
  if (!term.namespace_selector) return false;
  const auto ns = namespace_labels_.find(pod.ref.ns);
  return term.namespace_selector->Matches(ns == namespace_labels_.end() ? Labels{} : ns->second);
}

bool PodCounter::MatchesAll(std::span<const PodAffinityTerm> terms, const Pod& pod) const {
  return std::ranges::all_of(terms, [&](const PodAffinityTerm& term) { return Matches(term, pod); });
}

const Headcounts& PodCounter::Matching(std::span<const PodAffinityTerm> terms) {
  const Anchor anchor = AnchorOf(terms);
  std::vector<Questions::iterator>& asked = index_.At(anchor);
  for (const Questions::iterator known : asked) {
    if (!std::ranges::equal(known->terms, terms)) continue;
    questions_.splice(questions_.begin(), questions_, known);
    return known->answer;
  }
  Question& question = questions_.emplace_front(Question{.terms = {terms.begin(), terms.end()}});
  asked.push_back(questions_.begin());
  if (const Allocations* candidates = Candidates(anchor)) {
    ledger_.work().Spend(std::ssize(*candidates));
    for (const Allocation* allocation : *candidates) {
      if (MatchesAll(terms, *allocation->pod)) question.answer.Count(ledger_.nodes(), *allocation, 1);
    }
  }
  return question.answer;
}

void PodCounter::Trim() {
  while (questions_.size() > kMaxQuestions) Drop(std::prev(questions_.end()));
}

void PodCounter::CountForQuestions(const Allocation& allocation, int change) {
  for (auto& [keys, by_values] : by_labels_) {
    const std::optional<std::string> values = Anchor::ValuesOf(keys, allocation.pod->labels);
    if (!values) continue;
    const auto peers = by_values.try_emplace(*values).first;
    if (change > 0) {
      peers->second.insert(&allocation);
    } else if (peers->second.erase(&allocation); peers->second.empty()) {
      by_values.erase(peers);
    }
  }
  index_.ForCandidates(allocation.pod->labels, [&](Questions::iterator question) {
    if (MatchesAll(question->terms, *allocation.pod)) question->answer.Count(ledger_.nodes(), allocation, change);
  });
}

// Null if there are none.
const PodCounter::Allocations* PodCounter::Candidates(const Anchor& anchor) {
  const auto [at, is_new] = by_labels_.try_emplace(anchor.keys);
  AllocationsByValues& by_values = at->second;
  for (size_t node = 0; is_new && node < ledger_.nodes().size(); ++node) {
    for (const Allocation* allocation : ledger_.state(NodeId(node)).allocations) {
      ledger_.work().Spend(1);
      if (const auto values = Anchor::ValuesOf(anchor.keys, allocation->pod->labels))
        by_values[*values].insert(allocation);
    }
  }
  const auto found = by_values.find(anchor.values);
  return found == by_values.end() ? nullptr : &found->second;
}

void PodCounter::Drop(Questions::iterator question) {
  const Anchor anchor = AnchorOf(question->terms);
  std::erase(index_.At(anchor), question);
  index_.Prune(anchor);
  if (!index_.HasKeys(anchor.keys)) by_labels_.erase(anchor.keys);
  questions_.erase(question);
}

}  // namespace muster
