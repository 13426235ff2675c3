#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/rules/pods/selector_index.h"
#include "engine/rules/rule.h"

namespace muster {

struct Headcount {
  int present = 0;  // Bound or being placed.
  int leaving = 0;  // Those of `present` that are terminating.
  int held = 0;
};

// Some set of pods, counted by node. Nodes with none are absent.
class Headcounts {
 public:
  void Count(const Occupant& occupant, int change);

  bool empty() const { return by_node_.empty(); }
  // In no fixed order.
  auto begin() const { return by_node_.begin(); }
  auto end() const { return by_node_.end(); }

 private:
  boost::unordered_flat_map<NodeId, Headcount> by_node_;
};

// Answers "where are the pods that match this selector?" for the affinity and spread rules. The latest questions are
// kept up to date as pods come and go. A new one visits only the pods that have its anchor's values.
class Census final : public Rule {
 public:
  bool Set(const Object& object) override;
  bool Forget(const Object& object) override;
  void Add(const Occupant& occupant) override { Count(occupant, 1); }
  void Remove(const Occupant& occupant) override { Count(occupant, -1); }
  std::unique_ptr<NodeCheck> Check(const Pod& /*pod*/) override { return nullptr; }

  bool Matches(const PodAffinityTerm& term, const Pod& pod) const;
  bool MatchesAll(const std::vector<PodAffinityTerm>& terms, const Pod& pod) const;
  // The pods that match all of `terms`, which is not empty. Valid until the next call.
  const Headcounts& Matching(const std::vector<PodAffinityTerm>& terms);

 private:
  struct Question {
    std::vector<PodAffinityTerm> terms;
    Headcounts answer;
  };
  using Questions = std::list<Question>;
  using Occupants = boost::unordered_flat_set<const Occupant*>;
  using OccupantsByValues = boost::unordered_flat_map<std::string, Occupants>;

  void Count(const Occupant& occupant, int change);
  const Occupants& Candidates(const Anchor& anchor);
  void Drop(Questions::iterator question);
  bool SetNamespaceLabels(const std::string& name, const Labels& labels);

  Occupants everyone_;
  // For each set of keys that some question is anchored on.
  std::map<std::vector<std::string>, OccupantsByValues> by_labels_;
  Questions questions_;  // Most recently asked first.
  SelectorIndex<Questions::iterator> index_;
  boost::unordered_flat_map<std::string, Labels> namespace_labels_;
};

}  // namespace muster
