#pragma once

#include <cstdint>
#include <vector>

#include "engine/ledger/ledger.h"
#include "model/settings.h"

namespace muster {

// Chooses among the nodes and devices that fit, so that what is left stays useful.
class Packing {
 public:
  explicit Packing(const Settings& settings) : settings_(settings) {}

  // What one pod of the shape costs the cluster on this node; lower is better, and within +-2^39. It may depend only
  // on the node's state, the shape and the epoch. Requires: the pod fits.
  int64_t Cost(const NodeState& node, const Shape& shape) const;
  // The devices for one pod on the direct route. Requires: the pod fits.
  std::vector<GpuGrant> ChooseGpus(const NodeState& node, const Shape& shape) const;
  // Changes whenever costs do for a reason that the ledger does not log.
  uint64_t epoch() const { return epoch_; }

 private:
  const Settings& settings_;
  uint64_t epoch_ = 0;
};

}  // namespace muster
