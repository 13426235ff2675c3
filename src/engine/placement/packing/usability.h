#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/placement/packing/gpu_demand.h"
#include "model/gpu.h"

namespace muster {

// The chance that the next pod can use some free GPU capacity of a node. The rest is fragmentation, as Weng et al.
// define it in "Beware of Fragmentation" (USENIX ATC 2023). Exact for up to 63 different requests for CPU.
class Usability {
 public:
  // On a node with some amount of CPU free.
  class Row {
   public:
    float OfGap(int milli) const { return chances_[gap_columns_[milli]]; }
    // Of each of `count` whole GPUs.
    float OfWhole(int count) const { return chances_[whole_column_ + std::min(count, kMostWhole)]; }

   private:
    friend class Usability;
    const float* chances_ = nullptr;
    const uint16_t* gap_columns_ = nullptr;
    int whole_column_ = 0;
  };

  explicit Usability(std::span<const GpuDemand> demands);

  Row WithCpu(int64_t free_cpu) const {
    Row row;
    row.chances_ = &chances_[LevelsUpTo(free_cpu) * width()];
    row.gap_columns_ = gap_columns_.data();
    row.whole_column_ = whole_column_;
    return row;
  }

 private:
  static constexpr int kMostWhole = 16;
  static constexpr size_t kCpuLevels = 64;

  size_t width() const { return whole_column_ + kMostWhole + 1; }
  // A binary search without branches, which would be mispredicted half of the time.
  size_t LevelsUpTo(int64_t cpu) const {
    size_t count = 0;
    for (size_t step = kCpuLevels / 2; step > 0; step /= 2) count += cpu_levels_[count + step - 1] <= cpu ? step : 0;
    return count;
  }
  void ChooseCpuLevels(std::span<const GpuDemand> demands);
  void Accumulate();

  std::array<int64_t, kCpuLevels> cpu_levels_{};       // Ascending; those unused are out of reach.
  std::array<uint16_t, kWholeGpu + 1> gap_columns_{};  // How many sizes of share fit.
  int whole_column_ = 0;
  std::vector<float> chances_;  // Rows by CPU level. Columns by size of gap, then by number of whole GPUs.
};

}  // namespace muster
