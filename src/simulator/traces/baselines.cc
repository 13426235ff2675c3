#include "simulator/traces/baselines.h"

#include <algorithm>
#include <cmath>

namespace muster {
namespace {

class Spread final : public Scorer {
 public:
  // The most GPUs left, then the most CPU.
  int64_t Cost(const OnNode& choice) const override {
    constexpr int64_t kSteps = 1024;
    return -(std::clamp<int64_t>(choice.gpu_milli_left / 20, 0, kSteps - 1) * kSteps +
             std::clamp<int64_t>(choice.cpu_left / 250, 0, kSteps - 1));
  }
  int64_t Cost(const OnGpu& choice) const override { return -choice.milli_left; }
};

// As published, this and FGD give whole scores from 0 to 100, the highest being best.
class BestFit final : public Scorer {
 public:
  int64_t Cost(const OnNode& choice) const override {
    const double gpus = static_cast<double>(choice.gpu_milli_left) / 8'000;
    const double cpu = static_cast<double>(choice.cpu_left) / 128'000;
    return -static_cast<int64_t>(100 * (1 - (gpus + cpu) / 2));
  }
  int64_t Cost(const OnGpu& choice) const override { return choice.milli_left; }
};

class Fgd final : public Scorer {
 public:
  int64_t Cost(const OnNode& choice) const override { return -Score(choice.fragmentation_rise); }
  int64_t Cost(const OnGpu& choice) const override {
    return choice.fragmentation_rise ? -Score(*choice.fragmentation_rise) : choice.milli_left;
  }

 private:
  // The offset keeps a rise of zero, give or take rounding, at a score of 50.
  static int64_t Score(float rise) { return static_cast<int64_t>(100 / (1 + std::exp((rise - 0.01) / 1000))); }
};

class Fifo final : public Ordering {
 public:
  bool HoldsUpOthers(int32_t /*priority*/, Time /*created*/) const override { return true; }
};

}  // namespace

std::shared_ptr<const Scorer> SpreadScorer() { return std::make_shared<Spread>(); }
std::shared_ptr<const Scorer> BestFitScorer() { return std::make_shared<BestFit>(); }
std::shared_ptr<const Scorer> FgdScorer() { return std::make_shared<Fgd>(); }
std::shared_ptr<const Ordering> FifoOrdering() { return std::make_shared<Fifo>(); }

}  // namespace muster
