#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/constraints/constraints.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"
#include "engine/placement/node_fit.h"
#include "engine/placement/packing.h"
#include "engine/placement/rankings.h"

namespace muster {

// Puts pods on nodes within a scope, with no thought for topology. What it places is charged to the transaction.
class NodePicker {
 public:
  NodePicker(Ledger& ledger, const Constraints& constraints, Rankings& rankings, const Packing& packing)
      : ledger_(ledger), constraints_(constraints), rankings_(rankings), packing_(packing) {}

  // Places the pod on this very node, if it may go there.
  bool PlaceAt(Allocation& allocation, NodeId node, Transaction& txn);
  // The same on the best node, for a pod with no gang around it.
  bool PlaceAlone(Allocation& allocation, int followers, Scope scope, Transaction& txn);

  struct Area {
    Scope scope = nullptr;
    Scope outer = nullptr;  // Pods that need no device go here, outside `scope`, rather than take GPU nodes' CPU.
    int followers = 0;
  };
  // One pod after another, the hardest first, each on the best node and on as few nodes as that gives. `own` is where
  // the gang already is, and grows. Returns the pods that found no node or for which the work ran out, leaving the
  // others placed.
  std::vector<PodRequest> Greedy(std::vector<PodRequest> pods, const Area& area, std::vector<NodeId>& own,
                                 Transaction& txn);
  // All pods or none, for when the order of Greedy was to blame: other orders, then backtracking of bounded size.
  bool Search(std::vector<PodRequest> pods, Scope scope, Transaction& txn);
  // For a search that reached its bound before it had tried everything, and whether any has since this was last asked.
  void NoteGaveUp() { gave_up_ = true; }
  bool TakeGaveUp() { return std::exchange(gave_up_, false); }

 private:
  class Backtracker;
  class Pass;

  std::vector<PodRequest> InOrder(std::vector<PodRequest> pods, const Area& area, std::vector<NodeId>& own,
                                  Transaction& txn);
  bool InOtherOrders(std::vector<PodRequest> pods, Scope scope, Transaction& txn);
  // `refusals` counts the nodes that the checks turned down.
  std::optional<Score> Best(const Allocation& allocation, const Checks& checks, int pods_to_place, Scope scope,
                            int& refusals);
  void Put(Allocation& allocation, NodeId node, const Checks& checks, Transaction& txn,
           std::optional<int> followers = std::nullopt);

  Ledger& ledger_;
  const Constraints& constraints_;
  Rankings& rankings_;
  const Packing& packing_;
  bool gave_up_ = false;
};

}  // namespace muster
