#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "model/time.h"

namespace muster {

// What a study can replace in the engine. The simulator's baselines do; `muster run` replaces nothing.

// Chooses among the nodes and GPUs that fit. Lower is better.
class Scorer {
 public:
  struct OnNode {
    int64_t gpu_milli_left = 0;
    int64_t cpu_left = 0;
    float fragmentation_rise = 0;  // In thousandths of a GPU, for the pods given to Engine::Foretell.
  };
  struct OnGpu {
    int milli_left = 0;
    std::optional<float> fragmentation_rise;  // Only for a share of one GPU.
  };

  virtual ~Scorer() = default;
  // Within +-2^39.
  virtual int64_t Cost(const OnNode& choice) const = 0;
  virtual int64_t Cost(const OnGpu& choice) const = 0;
};

// Says what becomes of the gangs behind one that does not fit.
class Ordering {
 public:
  virtual ~Ordering() = default;
  // If true, they wait until it has started, and it neither preempts nor gets a hold.
  virtual bool HoldsUpOthers(int32_t priority, Time created) const = 0;
};

// Null keeps Muster's own policy.
struct Plugins {
  std::shared_ptr<const Scorer> scorer;
  std::shared_ptr<const Ordering> ordering;
};

}  // namespace muster
