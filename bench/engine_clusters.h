#pragma once

#include <cstdint>
#include <functional>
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

  enum class Route : uint8_t {
    kPlugin,
    kDirect,           // Hands out shares of GPUs.
    kDra,              // With a NIC for each GPU, and two of each on a PCIe root.
    kDraWithStrayNic,  // The last NIC has a root to itself, which leaves seven pairs.
  };

  explicit BenchCluster(int nodes, Route route = Route::kPlugin);

  // A pod with a name and UID of its own, as long as real ones.
  Pod NewPod(std::shared_ptr<const Demands> demands);
  // Makes a claim like `claim` for the pod alone.
  void GiveClaim(Pod& pod, ResourceClaim claim);
  // Decides until nothing is left for the present moment. Returns the binds and evictions.
  std::vector<Decision> Settle();
  // With its claim.
  void End(const ObjectRef& pod);
  uint64_t next_pod() const { return pods_; }
  size_t Draw(size_t bound) { return random_() % bound; }

  static std::string NodeName(int index);
  static ObjectRef PodRef(uint64_t number);
  static ResourceClaim ClaimOfGpus(int count);
  // Each GPU with a NIC on its PCIe root.
  static ResourceClaim ClaimOfPairs(int count);
  static DeviceId GpuId(int node, int index);

  Engine engine{Settings{}};
  Time now{std::chrono::hours(500'000)};
  // Settle calls this in place of Engine::Decide, if it is set.
  std::function<std::vector<Decision>()> decide;

 private:
  void PublishDevices(const std::string& node, bool stray_nic);

  std::mt19937_64 random_{1};
  uint64_t pods_ = 0;
  bool any_claims_ = false;
};

// Keeps the pod off the nodes of others of its job.
void KeepApart(Pod& pod, const std::string& job);

}  // namespace muster
