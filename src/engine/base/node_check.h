#pragma once

#include <string>
#include <utility>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "model/grants.h"

namespace muster {

// What one kind of constraint says about the nodes for one pod. Valid until the ledger or any object changes.
class NodeCheck {
 public:
  virtual ~NodeCheck() = default;

  // Not empty if the pod can go nowhere: `volume claim data does not exist`.
  virtual std::string Problem() const { return {}; }
  // Asked only about nodes that exist.
  virtual Obstacle Refusal(NodeId node) const = 0;
  // Whether Preference can differ between nodes. If it cannot, the pod's ranking alone gives the best node.
  virtual bool HasPreferences() const { return false; }
  // Higher is better, in the units of a preferred term's weight. Outranks packing.
  virtual int Preference(NodeId /*node*/) const { return 0; }
  // Adds what the pod would be given on a node that was not refused.
  virtual void Grant(NodeId /*node*/, Grants& /*grants*/) const {}
};

// For a pod that can go nowhere.
class ProblemCheck final : public NodeCheck {
 public:
  explicit ProblemCheck(std::string problem) : problem_(std::move(problem)) {}
  std::string Problem() const override { return problem_; }
  Obstacle Refusal(NodeId /*node*/) const override { return Obstacle::kClaimUnusable; }

 private:
  std::string problem_;
};

}  // namespace muster
