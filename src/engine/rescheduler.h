#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/policies/broken_gangs.h"
#include "engine/policies/device_conflict.h"
#include "engine/policies/migration.h"
#include "engine/policies/plan.h"
#include "engine/policies/quarantine.h"
#include "engine/policies/rebalance/strategy.h"
#include "engine/policies/shared/gpu_reports.h"
#include "engine/policies/shared/move.h"
#include "engine/policies/suspect_gpus.h"
#include "engine/policies/withholding.h"
#include "model/object.h"
#include "model/time.h"

namespace muster {

// Runs the policies that take running pods off their nodes for their own or the cluster's good: bad GPUs, broken gangs,
// device conflicts and the strategies. With healthy GPUs and no strategy it does nothing, and never asks to be woken.
class Rescheduler {
 public:
  struct Hooks {
    PlanSink apply;
    std::function<void(Object)> deliver;  // Gives an object to the rest of the engine.
    std::function<std::vector<Gang*>()> unplaced_gangs;
  };

  Rescheduler(Cluster& cluster, Hooks hooks);

  void SettingsChanged();
  // Sees each object first, and leaves it as the rest of the engine is to see it.
  void Screen(Object& object, bool present);
  DeviceConflicts& device_conflicts() { return conflicts_; }
  const GpuReports& gpu_reports() const { return reports_; }

  // In this order in each Decide: before the ledger is read, before gangs are synced, before waiting ones are served,
  // and after.
  void ApplyCap();
  void KeepMoves() { KeepMigrations(cluster_, hooks_.apply); }
  void ActOnHealth();
  void RunStrategies();
  Time NextWake() const;

 private:
  struct Slot {
    std::unique_ptr<Strategy> strategy;
    Time due = kNever;
  };

  Cluster& cluster_;
  const Hooks hooks_;
  Mover mover_{cluster_, hooks_.apply};
  GpuReports reports_{cluster_, hooks_.apply};
  Quarantine quarantine_{cluster_, reports_, mover_, hooks_.apply};
  Withholding withholding_{cluster_, reports_, hooks_.apply};
  SuspectGpus suspects_{cluster_, reports_, mover_};
  BrokenGangs broken_gangs_{cluster_, hooks_.apply};
  DeviceConflicts conflicts_{cluster_};
  std::vector<Slot> slots_;
  bool migrations_resumed_ = false;
  uint64_t seen_changes_ = 0;
  Time health_due_{};  // At once, the first time.
};

}  // namespace muster
