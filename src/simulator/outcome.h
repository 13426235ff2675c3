#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "model/allocation.h"
#include "model/object.h"
#include "model/reason_code.h"
#include "model/settings.h"
#include "simulator/inputs.h"

namespace muster {

// What Muster does with a set of manifests. Pods are named `namespace/name`, and listed oldest first.
struct Outcome {
  struct Placement {
    std::string pod;
    std::string node;
    std::vector<int> gpus;          // Indexes; empty where the kubelet picks.
    int64_t whole_gpus = 0;         // How many it has, for where the kubelet picks them.
    std::vector<DeviceId> devices;  // Those of its ResourceClaims.
  };
  struct Pending {
    std::string pod;
    std::string reason;
    ReasonCode code = ReasonCode::kNone;
  };
  struct Eviction {
    std::string pod;
    std::string node;
    std::string reason;
  };
  std::vector<Placement> placements;  // Not the pods that came already bound.
  std::vector<Pending> pending;
  std::vector<Eviction> evictions;
  std::set<std::string> other_schedulers;  // That unbound pods were left to.
  std::vector<std::string> notes;
  std::set<std::string> warnings;  // As GangDetails::warnings.
};

// `settings` with every scheduler name that the inputs wait for, so that manifests can be tried unchanged.
Settings AnsweringToAll(Settings settings, const Inputs& inputs);

// What becomes of the existing pods that are terminating. They may take hours.
enum class TerminatingPods : uint8_t { kStay, kGo };

// Applies the inputs at `now`, and runs until victims have drained and late members have come. No pod ends.
// The `existing` objects come to rest first; of their pods, the outcome lists only those that the inputs evict.
Outcome SimulateManifests(const Inputs& inputs, const Settings& settings, Time now,
                          const std::vector<Object>& existing = {},
                          TerminatingPods terminating = TerminatingPods::kStay);

std::string OutcomeAsJson(const Outcome& outcome);
std::string OutcomeAsTables(const Outcome& outcome);

}  // namespace muster
