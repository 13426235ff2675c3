#include "engine/placement/packing/stranding.h"

namespace muster {

Stranding::Stranding(std::span<const GpuDemand> demands, int64_t GpuDemand::* resource) {
  double milli = 0;
  double amount = 0;
  for (const GpuDemand& demand : demands) {
    milli += demand.weight * demand.total_milli();
    amount += demand.weight * static_cast<double>(demand.*resource);
  }
  if (amount == 0) return;
  const double steps_per_ratio = kStepsToMeanRatio * milli / amount;
  steps_per_ratio_ = static_cast<float>(steps_per_ratio);
  for (const GpuDemand& demand : demands) {
    const double enough = static_cast<double>(demand.*resource) / demand.total_milli() * steps_per_ratio;
    const double part = demand.weight * demand.total_milli() / milli;
    for (int step = 0; step < kSteps - 1 && step < enough; ++step) {
      idle_[step] += static_cast<float>(part * (1 - step / enough));
    }
  }
}

}  // namespace muster
