#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/plugins.h"
#include "engine/base/reason.h"
#include "engine/constraints/constraints.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/topology.h"
#include "engine/placement/group_request.h"
#include "engine/placement/node_picker.h"
#include "engine/placement/packing.h"
#include "engine/placement/rankings.h"
#include "model/settings.h"

namespace muster {

// How far a search for a place had got when its work ran out. It is only ever a guide to the next search, so it does no
// harm if the cluster has changed in between.
struct PlacementProgress {
  int failed_tries = 0;                      // Sets of nodes that were tried in vain.
  std::vector<std::optional<NodeId>> nodes;  // Of the pods in the try after those, by their order in the request.

  int64_t position() const {
    return (int64_t{failed_tries} << 24) +
           std::ranges::count_if(nodes, [](const auto& node) { return node.has_value(); });
  }
};

// Places a group whole: on one machine if any can hold it, otherwise in the tightest domain and on the fewest nodes.
class Placer {
 public:
  Placer(Ledger& ledger, const Constraints& constraints, const Settings& settings, std::shared_ptr<const Scorer> scorer)
      : ledger_(ledger),
        constraints_(constraints),
        packing_(ledger, std::move(scorer)),
        topology_(ledger.nodes(), settings) {}

  // Charges every pod to the transaction, or none. If it fails because the work ran out, `progress` says where.
  bool Place(const GroupRequest& group, Transaction& txn, Scope scope = nullptr, PlacementProgress* progress = nullptr);
  // The same, only on the very nodes that the pods hint at. O(pods), and never paused.
  bool PlaceAtHints(const GroupRequest& group, Transaction& txn, Scope scope = nullptr);
  // Whether Place would succeed. O(1) for equal pods with no topology or constraints.
  bool Fits(const GroupRequest& group, Scope scope = nullptr);
  // A shape of which the nodes have room for fewer than are wanted, even with nothing else to place.
  std::optional<Shortage> FindShortage(const std::vector<ShapeCount>& shapes, Scope scope = nullptr);
  // Whether the nodes have room for each shape when nothing else runs.
  bool FitsEmptyCluster(const GroupRequest& group);
  // The parts of `scope` that the group's required topology lets it choose from; nothing if it requires none.
  std::optional<std::vector<std::vector<NodeId>>> RequiredScopes(const GroupRequest& group, Scope scope = nullptr);
  // Whether other pods or objects have a say in where one of the pods goes.
  bool Constrained(const std::vector<PodRequest>& pods) const;

  Ledger& ledger() { return ledger_; }
  const Constraints& constraints() const { return constraints_; }
  Packing& packing() { return packing_; }
  Rankings& rankings() { return rankings_; }
  Topology& topology() { return topology_; }
  NodePicker& picker() { return picker_; }

 private:
  bool HintsKeepTopology(const GroupRequest& group);

  Ledger& ledger_;
  const Constraints& constraints_;
  Packing packing_;
  Rankings rankings_{ledger_, packing_};
  Topology topology_;
  NodePicker picker_{ledger_, constraints_, rankings_, packing_};
};

}  // namespace muster
