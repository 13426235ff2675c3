#pragma once

#include <cstdint>
#include <vector>

#include "simulator/report/report.h"
#include "simulator/traces/runs.h"

namespace muster {

struct Comparison {
  std::vector<TracePolicy> policies;
  Settings settings;
  uint64_t seed = 42;
  // For a fill.
  int runs = 1;  // With consecutive seeds.
  bool shuffle = false;
  double load = 0;  // In percent; 0 offers the jobs as they are.
  // For a replay.
  double declared_factor = 0;  // Jobs declare their true run time times this; 0 leaves them as they are.
  Duration checkpoint_interval{};
  Duration restart_delay{};
  int estimate_every = 0;
};

RunReport CompareFills(const Trace& trace, const Comparison& comparison, const RunProgress& progress);
RunReport CompareReplays(Trace trace, const Comparison& comparison, const RunProgress& progress);

}  // namespace muster
