#pragma once

#include <memory>

#include "engine/base/node_check.h"
#include "engine/ledger/allocation.h"
#include "model/pod.h"

namespace muster {

// A kind of constraint whose answer depends on other pods or objects. It only filters and scores nodes.
class Constraint {
 public:
  virtual ~Constraint() = default;

  // Called for pods that have Relations. Transactions do so thousands of times for one decision, in any order.
  virtual void Add(const Allocation& /*allocation*/) {}
  virtual void Remove(const Allocation& /*allocation*/) {}
  // Null, and quickly, when it has nothing to say about the pod on any node.
  virtual std::unique_ptr<NodeCheck> Check(const Pod& pod) = 0;
};

}  // namespace muster
