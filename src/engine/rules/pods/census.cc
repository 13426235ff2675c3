#include "engine/rules/pods/census.h"

#include <algorithm>
#include <iterator>

namespace muster {
namespace {

constexpr size_t kMaxQuestions = 512;

Anchor AnchorOf(const std::vector<PodAffinityTerm>& terms) {
  return Anchor(terms.front().selector.value_or(LabelSelector{}));
}

}  // namespace

void Headcounts::Count(const Occupant& occupant, int change) {
  Headcount& count = by_node_[occupant.node];
  (occupant.held ? count.held : count.present) += change;
  if (!occupant.held && occupant.pod->terminating) count.leaving += change;
  if (count.present == 0 && count.held == 0) by_node_.erase(occupant.node);
}

bool Census::Set(const Object& object) {
  const auto* ns = std::get_if<Namespace>(&object);
  return ns != nullptr && SetNamespaceLabels(ns->ref.name, ns->labels);
}

bool Census::Forget(const Object& object) {
  const auto* ns = std::get_if<Namespace>(&object);
  if (ns == nullptr) return false;
  const bool changed = SetNamespaceLabels(ns->ref.name, {});
  namespace_labels_.erase(ns->ref.name);
  return changed;
}

bool Census::SetNamespaceLabels(const std::string& name, const Labels& labels) {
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

bool Census::Matches(const PodAffinityTerm& term, const Pod& pod) const {
  if (!term.selector || !term.selector->Matches(pod.labels)) return false;
  if (std::ranges::find(term.namespaces, pod.ref.ns) != term.namespaces.end()) return true;
  if (!term.namespace_selector) return false;
  const auto ns = namespace_labels_.find(pod.ref.ns);
  return term.namespace_selector->Matches(ns == namespace_labels_.end() ? Labels{} : ns->second);
}

bool Census::MatchesAll(const std::vector<PodAffinityTerm>& terms, const Pod& pod) const {
  return std::ranges::all_of(terms, [&](const PodAffinityTerm& term) { return Matches(term, pod); });
}

const Headcounts& Census::Matching(const std::vector<PodAffinityTerm>& terms) {
  const Anchor anchor = AnchorOf(terms);
  for (const Questions::iterator known : index_.At(anchor)) {
    if (known->terms != terms) continue;
    questions_.splice(questions_.begin(), questions_, known);
    return known->answer;
  }
  Question& question = questions_.emplace_front(Question{.terms = terms});
  index_.At(anchor).push_back(questions_.begin());
  for (const Occupant* occupant : Candidates(anchor)) {
    if (MatchesAll(terms, *occupant->pod)) question.answer.Count(*occupant, 1);
  }
  if (questions_.size() > kMaxQuestions) Drop(std::prev(questions_.end()));
  return question.answer;
}

void Census::Count(const Occupant& occupant, int change) {
  const auto enrol = [&](Occupants& occupants) {
    if (change > 0) {
      occupants.insert(&occupant);
    } else {
      occupants.erase(&occupant);
    }
  };
  enrol(everyone_);
  for (auto& [keys, by_values] : by_labels_) {
    const std::optional<std::string> values = Anchor::ValuesOf(keys, occupant.pod->labels);
    if (!values) continue;
    Occupants& peers = by_values[*values];
    enrol(peers);
    if (peers.empty()) by_values.erase(*values);
  }
  index_.ForCandidates(occupant.pod->labels, [&](Questions::iterator question) {
    if (MatchesAll(question->terms, *occupant.pod)) question->answer.Count(occupant, change);
  });
}

const Census::Occupants& Census::Candidates(const Anchor& anchor) {
  static const Occupants kNobody;
  if (anchor.keys.empty()) return everyone_;
  const auto [at, is_new] = by_labels_.try_emplace(anchor.keys);
  OccupantsByValues& by_values = at->second;
  if (is_new) {
    for (const Occupant* occupant : everyone_) {
      if (const auto values = Anchor::ValuesOf(anchor.keys, occupant->pod->labels)) by_values[*values].insert(occupant);
    }
  }
  const auto found = by_values.find(anchor.values);
  return found == by_values.end() ? kNobody : found->second;
}

void Census::Drop(Questions::iterator question) {
  const Anchor anchor = AnchorOf(question->terms);
  std::erase(index_.At(anchor), question);
  index_.Prune(anchor);
  if (!index_.HasKeys(anchor.keys)) by_labels_.erase(anchor.keys);
  questions_.erase(question);
}

}  // namespace muster
