#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/child.h"
#include "health/monitor.h"

namespace muster {

// A burn-in exits with 0 if the GPU passed; with this, or a shell's 126 or 127, if it could not test the GPU.
inline constexpr int kBurnInCannotRun = 125;
// Beyond the load itself, for a CUDA context to start and stop.
inline constexpr Duration kBurnInGrace = std::chrono::seconds(30);

// Runs a command for each GPU under test, side by side, while the agent goes on sampling. The command finds its GPU in
// CUDA_VISIBLE_DEVICES and GPU_UUID and its time in BURN_IN_SECONDS, and may print `throughput: N`.
class BurnIns {
 public:
  BurnIns(std::vector<std::string> command, Duration duration) : command_(std::move(command)), duration_(duration) {}

  void Start(Time now, const std::string& uuid);
  // Ends a burn-in without a verdict, because the GPU is wanted.
  void Abandon(const std::string& uuid, const std::string& why);
  // Started, and not yet collected.
  bool Has(const std::string& uuid) const { return runs_.contains(uuid); }
  bool empty() const { return runs_.empty(); }

  // The results of all, once the last has ended, so that they can be compared. Does not block.
  std::map<std::string, BurnInResult> Collect(Time now);

 private:
  struct Run {
    std::unique_ptr<Child> child;  // Until it ends.
    BurnInResult result;
  };

  std::vector<std::string> command_;
  Duration duration_;
  std::map<std::string, Run> runs_;
};

}  // namespace muster
