#include "engine/placement/packing/gap_waste.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace muster {
namespace {

constexpr int kMilliPerSlot = 10;
constexpr int kSlots = kWholeGpu / kMilliPerSlot;

struct PricedSize {
  int slots = 0;
  double frequency = 0;
  double price = 0;  // In GPUs.
};

// The dearest set of shares for each number of slots.
class Knapsack {
 public:
  // Requires: `sizes` ascend.
  explicit Knapsack(const std::vector<PricedSize>& sizes) : counts_(sizes.size()) {
    std::array<int, kSlots + 1> last;
    last.fill(-1);
    for (int room = 1; room <= kSlots; ++room) {
      for (int i = 0; i < std::ssize(sizes) && sizes[i].slots <= room; ++i) {
        const double worth = worth_[room - sizes[i].slots] + sizes[i].price;
        if (worth <= worth_[room]) continue;
        worth_[room] = worth;
        last[room] = i;
      }
    }
    for (int room = kSlots; last[room] >= 0; room -= sizes[last[room]].slots) ++counts_[last[room]];
  }

  double worth(int slots) const { return worth_[slots]; }
  // Of each size, in the set for a whole GPU.
  const std::vector<int>& counts() const { return counts_; }

 private:
  std::array<double, kSlots + 1> worth_{};
  std::vector<int> counts_;
};

std::vector<PricedSize> ShareSizes(std::span<const GpuDemand> demands) {
  std::array<double, kSlots> weights{};
  double total = 0;
  for (const GpuDemand& demand : demands) {
    if (!demand.shares()) continue;
    weights[std::max(demand.milli / kMilliPerSlot, 1)] += demand.weight * demand.count;
    total += demand.weight * demand.count;
  }
  std::vector<PricedSize> sizes;
  for (int slots = 1; slots < kSlots; ++slots) {
    if (weights[slots] > 0) sizes.push_back({slots, weights[slots] / total, static_cast<double>(slots) / kSlots});
  }
  return sizes;
}

// Lowers the prices in the dearest set that fits a GPU until it is worth one GPU. False if it was worth no more.
bool CheapenDearestSet(std::vector<PricedSize>& sizes) {
  const Knapsack best(sizes);
  const double excess = best.worth(kSlots) - 1;
  if (excess <= 0) return false;
  double norm = 0;
  for (int count : best.counts()) norm += count * count;
  for (size_t i = 0; i < sizes.size(); ++i) {
    sizes[i].price = std::max(sizes[i].price - best.counts()[i] * excess / norm, 0.0);
  }
  return true;
}

// Projected gradient ascent: demand raises prices, and no set that fits a GPU may be worth more than one.
void FindPrices(std::vector<PricedSize>& sizes) {
  constexpr int kRounds = 300;
  constexpr int kAveragedRounds = kRounds / 2;
  constexpr int kProjections = 3;
  std::vector<double> means(sizes.size());
  for (int round = 0; round < kRounds; ++round) {
    const double step = 0.3 / std::sqrt(round + 10.0);
    for (PricedSize& size : sizes) size.price += step * size.frequency;
    for (int i = 0; i < kProjections; ++i) {
      if (!CheapenDearestSet(sizes)) break;
    }
    if (round < kRounds - kAveragedRounds) continue;
    for (size_t i = 0; i < sizes.size(); ++i) means[i] += sizes[i].price / kAveragedRounds;
  }
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i].price = means[i];
}

}  // namespace

GapWaste EstimateGapWaste(std::span<const GpuDemand> demands) {
  std::vector<PricedSize> sizes = ShareSizes(demands);
  if (!sizes.empty()) FindPrices(sizes);
  const Knapsack best(sizes);
  GapWaste waste{};
  for (int gap = 1; gap < kWholeGpu; ++gap) {
    waste[gap] = static_cast<float>(gap - kWholeGpu * best.worth(gap / kMilliPerSlot));
  }
  return waste;
}

}  // namespace muster
