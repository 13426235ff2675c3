#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/packing/gap_waste.h"
#include "engine/placement/packing/gpu_demand.h"
#include "engine/placement/packing/mix.h"
#include "engine/placement/packing/stranding.h"
#include "engine/placement/packing/usability.h"
#include "model/gpu.h"

namespace muster {

// What one mix of pods would leave unused of any node, as tables. Making one costs O(nodes) and a few milliseconds.
class WasteModel {
 public:
  enum class Counts : uint8_t { kAllWaste, kOnlyFragmentation };

  // Nodes that the same shapes of the mix may use.
  struct Pool {
    Usability usability;
    float scarcity = 0;  // How much of the pool is needed by pods that have little other choice.
  };

  // The waste expected on a node with a given amount of CPU and memory left, in thousandths of a GPU. It is the sum of
  // OfTotal, OfWhole, and OfGap for each partly used GPU.
  class NodeWaste {
   public:
    NodeWaste(const WasteModel& model, const Pool& pool, int64_t cpu, int64_t memory)
        : model_(model), usable_(pool.usability.WithCpu(cpu)), scarcity_(pool.scarcity), cpu_(cpu), memory_(memory) {}

    float OfTotal(int64_t free_milli) const {
      const auto milli = static_cast<float>(free_milli);
      return milli * (1 - scarcity_) + model_.cpu_.Of(milli, cpu_) + model_.memory_.Of(milli, memory_);
    }
    // `whole` of the node's `gpus` are untouched.
    float OfWhole(int whole, int gpus) const {
      const auto count = static_cast<float>(whole);
      const float intact = whole == gpus && gpus > 1 ? model_.intact_node_worth_ : 0;
      return -count * (kWholeGpu * usable_.OfWhole(whole) + model_.togetherness_ * count) - intact;
    }
    float OfGap(int milli) const { return model_.gap_waste_[milli] - static_cast<float>(milli) * usable_.OfGap(milli); }

   private:
    const WasteModel& model_;
    Usability::Row usable_;
    float scarcity_;
    int64_t cpu_;
    int64_t memory_;
  };

  WasteModel(const Ledger& ledger, Mix mix, Counts counts);

  const Mix& mix() const { return mix_; }
  // Matches the node against the mix's constraints, so keep the answer while the node's spec stays.
  const Pool& PoolOf(NodeId node) { return PoolServing(AudiencesOf(node)); }

 private:
  // Shapes that may use the same nodes.
  struct Audience {
    const Shape* example = nullptr;
    std::vector<GpuDemand> demands;
  };
  using AudienceSet = uint32_t;  // A bit for each.

  // Returns the demands of all shapes.
  std::vector<GpuDemand> GatherAudiences();
  void WeighWaste(const std::vector<GpuDemand>& demands);
  void PriceScarcity(const std::vector<GpuDemand>& demands);
  AudienceSet AudiencesOf(NodeId node) const;
  Pool& PoolServing(AudienceSet audiences);

  const Ledger& ledger_;
  Mix mix_;
  std::vector<Audience> audiences_;
  std::vector<GpuDemand> served_everywhere_;
  std::map<AudienceSet, Pool> pools_;
  GapWaste gap_waste_{};
  Stranding cpu_;
  Stranding memory_;
  float togetherness_ = 0;  // The worth of whole GPUs on one node grows with the square of their number.
  float intact_node_worth_ = 0;
  float scarcity_weight_ = 1;  // Keeps a scarce pool dearer than an intact node.
};

}  // namespace muster
