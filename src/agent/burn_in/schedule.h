#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/burn_in/burn_ins.h"
#include "health/monitor.h"

namespace muster {

// Who has a GPU, as far as a burn-in cares.
enum class GpuUse : uint8_t {
  kIdle,
  kUnsettled,   // No user is known, but it is not known to be idle either.
  kWorking,     // For some process, which may be the burn-in.
  kTaken,       // By a pod or a cordon.
  kUntestable,  // It reports no utilisation.
};

// Decides when each GPU is burnt in, and holds untested GPUs back at start-up for a bounded time.
class BurnInSchedule {
 public:
  BurnInSchedule(std::vector<std::string> command, Duration duration, const HealthPolicy& policy);

  // Call it after each sample and before the verdicts are published. `uses` has the GPUs that were read, by UUID.
  void Tend(Time now, const std::map<std::string, GpuUse>& uses, HealthMonitor& monitor);
  bool running() const { return !burn_ins_.empty(); }

 private:
  void Start(Time now, const std::map<std::string, GpuUse>& uses, HealthMonitor& monitor);
  void Collect(Time now, HealthMonitor& monitor);
  void LiftHolds(Time now, const std::map<std::string, GpuUse>& uses, HealthMonitor& monitor) const;

  BurnIns burn_ins_;
  Duration patience_;  // A new GPU may be busy for a moment, or have to wait for the others' burn-ins.
  Duration longest_hold_;
  bool single_sample_;
  std::map<std::string, Time> first_by_;  // By UUID: until when its first burn-in may start.
};

}  // namespace muster
