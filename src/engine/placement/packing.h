#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/plugins.h"
#include "engine/base/shape.h"
#include "engine/devices/link_choice.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/packing/mix.h"
#include "model/grants.h"

namespace muster {

class WasteModel;

// Chooses among the nodes and devices that fit, so that what is left stays useful.
//
// The default policy assumes that pods to come will resemble those that came. A placement costs the rise in the GPU
// capacity that such pods would leave unused on the node; see WasteModel. Ties, and every choice until some dozens of
// pods have come, go to the tightest fit.
class Packing {
 public:
  // `scorer` replaces the policy, unless it is null.
  Packing(const Ledger& ledger, std::shared_ptr<const Scorer> scorer);
  ~Packing();

  // A pod has come. O(1); costs change only in Learn.
  void Observe(const ShapeRef& shape) { arrivals_.Count(shape); }
  // Starts a new epoch if the mix of pods or the cluster has changed enough, which is ever rarer as the mix settles.
  void Learn();
  // Tells a scorer of every pod that will come.
  void Foretell(std::span<const ShapeRef> pods);
  void SettingsChanged();

  // What one pod of the shape costs the cluster on this node; lower is better, and within +-2^39. It may depend only
  // on the node's state, the shape and the epoch. Requires: the pod fits.
  int64_t Cost(NodeId id, const Shape& shape) const;
  // The devices for one pod on the direct route. Requires: the pod fits.
  std::vector<GpuGrant> ChooseGpus(NodeId id, const Shape& shape, const GangGpus& gang) const;
  // Equal for nodes on which the pods to come could do the same.
  const void* PoolOf(NodeId id) const;
  // Changes whenever costs do for a reason that the ledger does not log.
  uint64_t epoch() const { return epoch_; }

 private:
  struct Baseline;
  class Change;

  void Adopt(std::unique_ptr<WasteModel> model);
  const Baseline& BaselineOf(NodeId id) const;

  const Ledger& ledger_;
  const std::shared_ptr<const Scorer> scorer_;
  Arrivals arrivals_;
  uint64_t learn_at_ = 0;  // These two count arrivals.
  uint64_t faded_at_ = 0;
  int64_t learnt_gpu_milli_ = 0;
  uint64_t epoch_ = 0;
  std::unique_ptr<WasteModel> model_;        // Null for a policy that needs none, and while there is no history.
  mutable std::vector<Baseline> baselines_;  // By node.
};

}  // namespace muster
