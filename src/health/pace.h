#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "health/history.h"
#include "model/time.h"

namespace muster {

// How part of a job (a GPU, a pod or a node) does now, in percent of what it did in the job's best window.
// Each part is measured against itself, so unlike GPUs and roles can be compared.
struct Pace {
  int throughput = 100;
  std::optional<int> work;   // Utilisation or power, whichever fell more: a GPU that waits may spin, but draws less.
  std::optional<int> clock;  // Under load.
  Time since{};              // Of the first report. What it did before is not known.

  bool operator==(const Pace&) const = default;
};

// By the id of each job on a node. Nothing for a job that reports no throughput there.
using JobPaces = std::map<std::string, std::optional<Pace>>;

Pace PaceOfGpu(double throughput_kept, const GpuLoad& usual, const GpuLoad& recent);
// The median throughput, the most work and the lowest clock: one slow GPU shows among seven that wait.
// Requires: `parts` is not empty.
Pace CombinePaces(std::span<const Pace> parts);

// Why this GPU is the one that holds its job back, as a clause. It must stand out from three quarters of `others`, the
// job's other parts, and at least half of those must have the figure.
std::optional<std::string> FindStraggling(const Pace& gpu, std::span<const std::optional<Pace>> others);

}  // namespace muster
