#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace muster {

// An engine with a cluster of 8-GPU nodes in racks of 16 and blocks of 64 racks, whose binds all succeed at once.
class BenchCluster {
 public:
  static constexpr int kGpusPerNode = 8;
  static constexpr std::string_view kBlockLabel = "network.topology.nvidia.com/spine";

  // `direct` nodes hand out shares of GPUs.
  explicit BenchCluster(int nodes, bool direct = false);

  // A pod with a name and UID of its own, as long as real ones.
  Pod NewPod(std::shared_ptr<const Demands> demands);
  // Decides until nothing is left for the present moment. Returns the binds and evictions.
  std::vector<Decision> Settle();
  void End(ObjectRef pod) { engine.Remove(Pod{.ref = std::move(pod)}); }
  uint64_t next_pod() const { return pods_; }
  size_t Draw(size_t bound) { return random_() % bound; }

  static std::string NodeName(int index);
  static ObjectRef PodRef(uint64_t number);

  Engine engine{Settings{}};
  Time now{std::chrono::hours(500'000)};

 private:
  std::mt19937_64 random_{1};
  uint64_t pods_ = 0;
};

}  // namespace muster
