#include "engine/placement/packing/usability.h"

#include <functional>
#include <numeric>

namespace muster {

Usability::Usability(std::span<const GpuDemand> demands) {
  ChooseCpuLevels(demands);
  for (const GpuDemand& demand : demands) {
    if (demand.shares()) gap_columns_[demand.milli] = 1;
  }
  std::partial_sum(gap_columns_.begin(), gap_columns_.end(), gap_columns_.begin());
  whole_column_ = gap_columns_.back() + 1;
  chances_.resize(kCpuLevels * width());
  for (const GpuDemand& demand : demands) {
    const size_t column =
        demand.shares() ? gap_columns_[demand.milli] : whole_column_ + std::min(demand.count, kMostWhole);
    chances_[(LevelsUpTo(demand.cpu - 1) + 1) * width() + column] += static_cast<float>(demand.weight);
  }
  Accumulate();
}

void Usability::ChooseCpuLevels(std::span<const GpuDemand> demands) {
  std::vector<int64_t> cpus;
  for (const GpuDemand& demand : demands) cpus.push_back(demand.cpu);
  std::ranges::sort(cpus);
  cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
  cpu_levels_.fill(INT64_MAX);
  const size_t levels = std::min(cpus.size(), kCpuLevels - 1);
  for (size_t i = 0; i < levels; ++i) cpu_levels_[i] = cpus[(i + 1) * cpus.size() / levels - 1];
}

// From the pods that need exactly this much to those that need no more.
void Usability::Accumulate() {
  for (size_t level = 0; level < kCpuLevels; ++level) {
    float* const gaps = &chances_[level * width()];
    float* const whole = gaps + whole_column_;
    std::partial_sum(gaps, whole, gaps);
    *whole = whole[-1];  // Any share can use a whole GPU.
    std::partial_sum(whole, gaps + width(), whole);
    if (level > 0) std::transform(gaps, gaps + width(), gaps - width(), gaps, std::plus{});
  }
}

}  // namespace muster
