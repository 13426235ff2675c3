#pragma once

#include <boost/container/small_vector.hpp>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/constraints/constraint.h"
#include "engine/constraints/pods/pod_counter.h"
#include "engine/constraints/volumes/storage.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/ledger.h"
#include "model/grants.h"
#include "model/object.h"

namespace muster {

// What all the constraints, and its claims, say about one pod. Valid until the ledger changes.
class Checks {
 public:
  void Add(std::unique_ptr<NodeCheck> check);

  bool empty() const { return checks_.empty(); }
  // Not empty if the pod can go nowhere.
  const std::string& problem() const { return problem_; }
  Obstacle Refusal(NodeId node) const;
  bool Allow(NodeId node) const { return Refusal(node) == Obstacle::kNone; }
  bool HasPreferences() const;
  int Preference(NodeId node) const;
  void Grant(NodeId node, Grants& grants) const;

 private:
  boost::container::small_vector<std::unique_ptr<NodeCheck>, 3> checks_;
  std::string problem_;
};

// Host ports, volumes, spread and affinity, kept in step with a ledger.
class Constraints final : private LedgerObserver {
 public:
  explicit Constraints(Ledger& ledger);
  Constraints(const Constraints&) = delete;
  Constraints& operator=(const Constraints&) = delete;

  // Each is true if that could change what a constraint says.
  bool Set(const Object& object) { return storage_.Set(object) || counter_.Set(object); }
  bool Forget(const Object& object) { return storage_.Forget(object) || counter_.Forget(object); }
  // For a policy that has a say in placement. It is asked about every pod, and must outlive the asking.
  void Consult(Constraint& constraint) { consulted_.push_back(&constraint); }

  // `followers` are the pods like it that are placed next, if that is known.
  Checks For(const Allocation& allocation, std::optional<int> followers = std::nullopt) const;

  const Storage& storage() const { return storage_; }

 private:
  void Add(const Allocation& allocation) override;
  void Remove(const Allocation& allocation) override;

  Ledger& ledger_;
  Storage storage_;
  PodCounter counter_{ledger_};
  // In the order in which refusals are reported. The last is affinity, which can concern a pod that has no Relations.
  std::vector<std::unique_ptr<Constraint>> builtin_;
  std::vector<Constraint*> consulted_;
};

}  // namespace muster
