#include "engine/placement/packing/waste_model.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <tuple>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/ledger/capacity.h"

namespace muster {
namespace {

constexpr size_t kMostPools = 64;
// Waste in a gap is for good, whereas fragmentation and stranding are only a risk.
constexpr float kGapWasteWeight = 10;
// Jobs of 2, 4 and 8 GPUs may come at any time, so each is expected this often beyond what has been seen.
constexpr double kUnseenLargeJobs = 0.005;
// With fewer shares than this among the GPU pods, keeping nodes whole matters more than any gap.
constexpr double kFewShares = 0.05;
constexpr double kMostScarcity = 1.5;

bool SameAudience(const Shape& a, const Shape& b) {
  const auto constraints = [](const Shape& shape) {
    const Demands& demands = *shape.demands;
    return std::tie(shape.models, shape.claims.any, shape.gpu_names, demands.gpu_selector, demands.gpu_routes,
                    demands.node_selector, demands.node_affinity, demands.tolerations, demands.needs);
  };
  return (a.direct_gpus().count > 0) == (b.direct_gpus().count > 0) && constraints(a) == constraints(b);
}

double MilliWanted(const std::vector<GpuDemand>& demands) {
  double milli = 0;
  for (const GpuDemand& demand : demands) milli += demand.weight * demand.total_milli();
  return milli;
}

}  // namespace

WasteModel::WasteModel(const Ledger& ledger, Mix mix, Counts counts) : ledger_(ledger), mix_(std::move(mix)) {
  const std::vector<GpuDemand> demands = GatherAudiences();
  ledger.work().Spend(std::ssize(audiences_) * static_cast<int64_t>(ledger.nodes().size()));
  if (counts == Counts::kOnlyFragmentation) return;
  for (int count : {2, 4, 8}) served_everywhere_.push_back({.weight = kUnseenLargeJobs, .count = count});
  WeighWaste(demands);
  PriceScarcity(demands);
}

std::vector<GpuDemand> WasteModel::GatherAudiences() {
  constexpr int64_t kMostGpus = 1024;
  std::vector<GpuDemand> demands;
  for (const auto& [shape, weight] : mix_) {
    const GpuRequest& direct = shape->direct_gpus();
    const int64_t count = direct.count > 0 ? direct.count : shape->gpu_milli / kWholeGpu;
    if (count == 0) continue;
    demands.push_back({.weight = weight,
                       .cpu = shape->Request(kCpuId),
                       .memory = shape->Request(kMemoryId),
                       .count = static_cast<int>(std::min(count, kMostGpus)),
                       .milli = direct.count > 0 ? ledger_.LargestShare(direct) : kWholeGpu});
    const Shape& example = *shape;
    const auto known =
        std::ranges::find_if(audiences_, [&](const Audience& other) { return SameAudience(*other.example, example); });
    if (known != audiences_.end()) {
      known->demands.push_back(demands.back());
    } else if (audiences_.size() < std::numeric_limits<AudienceSet>::digits) {
      audiences_.push_back({&example, {demands.back()}});
    } else {
      served_everywhere_.push_back(demands.back());
    }
  }
  return demands;
}

void WasteModel::WeighWaste(const std::vector<GpuDemand>& demands) {
  gap_waste_ = EstimateGapWaste(demands);
  for (float& waste : gap_waste_) waste *= kGapWasteWeight;
  cpu_ = Stranding(demands, &GpuDemand::cpu);
  memory_ = Stranding(demands, &GpuDemand::memory);

  double pods = 0;
  double shares = 0;
  for (const GpuDemand& demand : demands) {
    pods += demand.weight;
    shares += demand.shares() ? demand.weight : 0;
  }
  const auto wholeness = static_cast<float>(shares == 0 ? 1 : std::max(1 - shares / pods / kFewShares, 0.0));
  togetherness_ = 1 + 20 * wholeness;
  intact_node_worth_ = 2 * kWholeGpu * wholeness;
  scarcity_weight_ = 1 + 3 * wholeness;
}

// Pours each audience's demand, a little at a time, into the least loaded of its pools.
void WasteModel::PriceScarcity(const std::vector<GpuDemand>& demands) {
  constexpr int kPourings = 32;
  struct Supply {
    double part = 0;  // Of the cluster's GPUs.
    double load = 0;
  };
  std::map<AudienceSet, Supply> supplies;
  for (size_t i = 0; i < ledger_.nodes().size(); ++i) {
    const NodeState& node = ledger_.state(static_cast<NodeId>(i));
    const auto milli = static_cast<double>(node.GpuMilli(node.empty));
    if (milli > 0)
      supplies[AudiencesOf(static_cast<NodeId>(i))].part += milli / static_cast<double>(ledger_.gpu_milli());
  }
  const double all_wanted = MilliWanted(demands);
  for (int pouring = 0; pouring < kPourings; ++pouring) {
    for (size_t i = 0; i < audiences_.size(); ++i) {
      Supply* least = nullptr;
      double barred = 1;
      for (auto& [audiences, supply] : supplies) {
        if ((audiences >> i & 1) == 0) continue;
        barred -= supply.part;
        if (!least || supply.load < least->load) least = &supply;
      }
      // Pods that may go almost anywhere make nothing scarce.
      if (least) least->load += barred * MilliWanted(audiences_[i].demands) / all_wanted / kPourings / least->part;
    }
  }
  for (const auto& [audiences, supply] : supplies) {
    PoolServing(audiences).scarcity =
        scarcity_weight_ * static_cast<float>(std::clamp(supply.load, 0.0, kMostScarcity));
  }
}

WasteModel::AudienceSet WasteModel::AudiencesOf(NodeId node) const {
  const NodeState& state = ledger_.state(node);
  AudienceSet audiences = 0;
  for (size_t i = 0; i < audiences_.size(); ++i) {
    const Shape& shape = *audiences_[i].example;
    const auto suits = [&](const DirectGpu& device) { return ShareOn(device, shape).has_value(); };
    const auto offered = [&](ResourceId name) { return state.empty.amounts[name] > 0; };
    const bool has_gpus = std::ranges::any_of(shape.gpu_names, offered) ||
                          (shape.direct_gpus().count > 0 ? std::ranges::any_of(state.devices, suits)
                                                         : shape.claims.any && offered(kClaimedGpuId));
    if (has_gpus && ledger_.Filter(node, shape).suited()) audiences |= AudienceSet{1} << i;
  }
  return audiences;
}

WasteModel::Pool& WasteModel::PoolServing(AudienceSet audiences) {
  // Past the limit, a node joins a pool that is like its own.
  const auto nearest = pools_.lower_bound(audiences);
  if (nearest != pools_.end() && nearest->first == audiences) return nearest->second;
  if (pools_.size() >= kMostPools) return (nearest == pools_.end() ? std::prev(nearest) : nearest)->second;
  std::vector<GpuDemand> demands = served_everywhere_;
  for (size_t i = 0; i < audiences_.size(); ++i) {
    if ((audiences >> i & 1) != 0)
      demands.insert(demands.end(), audiences_[i].demands.begin(), audiences_[i].demands.end());
  }
  return pools_.emplace(audiences, Pool{Usability(demands)}).first->second;
}

}  // namespace muster
