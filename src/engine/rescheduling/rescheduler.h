#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/rescheduling/quarantine.h"
#include "engine/rescheduling/strategy.h"
#include "engine/rescheduling/withholding.h"

namespace muster {

// All that takes running pods off their nodes for their own or the cluster's good: bad GPUs, and the strategies.
// With healthy GPUs and no strategy it does nothing, and never asks to be woken.
class Rescheduler {
 public:
  // `deliver` gives an object to the rest of the engine.
  Rescheduler(Cluster& cluster, std::function<void(Object)> deliver);

  void SettingsChanged();
  // Sees each object first, and leaves it as the rest of the engine is to see it.
  void Screen(Object& object, bool present);

  // In this order in each Decide: before gangs are surveyed, before waiting ones are served, and after.
  void Prepare();
  void ActOnHealth();
  void RunStrategies();
  Time NextWake() const;

  Moves& moves() { return moves_; }

 private:
  struct Slot {
    Strategy* strategy = nullptr;  // The ledger owns it.
    Time due = kNever;
  };

  Cluster& cluster_;
  const std::function<void(Object)> deliver_;
  Moves moves_{cluster_};
  Mover mover_{cluster_, moves_};
  GpuReports reports_{cluster_};
  Quarantine quarantine_{cluster_, reports_, mover_, moves_};
  Withholding withholding_{cluster_, reports_};
  std::vector<Slot> slots_;
  uint64_t seen_changes_ = 0;
  Time health_due_{};  // At once, the first time.
};

}  // namespace muster
