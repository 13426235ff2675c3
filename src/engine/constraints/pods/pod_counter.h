#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/constraints/pods/selector_index.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/ledger.h"
#include "engine/nodes/node_table.h"
#include "model/demands.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/pod.h"

namespace muster {

struct Headcount {
  int present = 0;  // Bound or being placed.
  int leaving = 0;  // Those of `present` that are terminating.
  int held = 0;

  bool any() const { return present + held > 0; }
  void Add(const Headcount& other) {
    present += other.present;
    leaving += other.leaving;
    held += other.held;
  }
};

// Some set of pods, counted by node and by topology domain.
class Headcounts {
 public:
  void Count(const NodeTable& nodes, const Allocation& allocation, int change);
  // Those in the same domain as `node`. Amortised O(1).
  Headcount Around(const NodeTable& nodes, const Domains& level, NodeId node) const;

  bool empty() const { return by_node_.empty(); }
  // The nodes that have any, in no fixed order.
  auto begin() const { return by_node_.begin(); }
  auto end() const { return by_node_.end(); }

 private:
  using ByDomain = boost::unordered_flat_map<int, Headcount>;

  boost::unordered_flat_map<NodeId, Headcount> by_node_;
  // For the levels that have been asked about, while the nodes' layout stays.
  mutable std::vector<std::pair<const Domains*, ByDomain>> by_level_;
  mutable uint64_t layout_version_ = 0;
};

// Answers "where are the pods that match this selector?" for affinity and spread. The latest questions are kept up to
// date as pods come and go. A new one visits only the pods that have its anchor's values.
class PodCounter {
 public:
  explicit PodCounter(const Ledger& ledger) : ledger_(ledger) {}

  // Reads the labels of namespaces. True if they changed.
  bool Set(const Object& object);
  bool Forget(const Object& object);
  void Count(const Allocation& allocation, int change) {
    if (!questions_.empty()) CountForQuestions(allocation, change);
  }

  bool Matches(const PodAffinityTerm& term, const Pod& pod) const;
  bool MatchesAll(std::span<const PodAffinityTerm> terms, const Pod& pod) const;
  // The pods that match all of `terms`, which is not empty. Valid until the next Trim.
  const Headcounts& Matching(std::span<const PodAffinityTerm> terms);
  // Forgets the oldest questions.
  void Trim();

 private:
  struct Question {
    std::vector<PodAffinityTerm> terms;
    Headcounts answer;
  };
  using Questions = std::list<Question>;
  using Allocations = boost::unordered_flat_set<const Allocation*>;
  using AllocationsByValues = boost::unordered_flat_map<std::string, Allocations>;

  void CountForQuestions(const Allocation& allocation, int change);
  const Allocations* Candidates(const Anchor& anchor);
  void Drop(Questions::iterator question);
  bool SetNamespaceLabels(const std::string& name, const Labels& labels);

  const Ledger& ledger_;
  std::map<std::string, AllocationsByValues> by_labels_;  // For the keys of each question's anchor.
  Questions questions_;                                   // Most recently asked first.
  SelectorIndex<Questions::iterator> index_;
  boost::unordered_flat_map<std::string, Labels> namespace_labels_;
};

}  // namespace muster
