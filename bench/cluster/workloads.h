#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/cluster/backlog.h"
#include "tests/support/control_plane.h"

namespace muster {

// What Muster must reach, as ratios to the other contenders.
struct BenchTargets {
  std::optional<double> rate_over_kube_scheduler;  // At least.
  std::optional<double> rate_over_ceiling;         // At least. The ceiling runs only if this is set.
  std::optional<double> cpu_over_kube_scheduler;   // At most.
  std::optional<double> memory_over_kube_scheduler;
};

// A cluster for the contenders to start on. Its pending pods name the scheduler `muster`.
struct BenchWorkload {
  std::string name;
  std::string description;
  std::vector<BacklogSize> sizes;
  // Creates the objects. Returns how many binds end the run.
  int (*create)(ControlPlane& control_plane, BacklogSize size);
  BenchTargets targets;
  int pods_per_node = kGpusPerNode;  // At most.
};

const std::vector<BenchWorkload>& BenchWorkloads();

void CreateInParallel(ControlPlane& control_plane, int count, const std::function<std::string(int)>& manifest);

}  // namespace muster
