#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/time.h"

namespace muster {

// The best that a GPU has shown, and the errors already dealt with. 0 where nothing was seen yet.
struct GpuBaseline {
  int pcie_width = 0;
  int dozing_pcie_width = 0;
  int nvlinks = 0;
  int64_t forgiven_errors = 0;
  int last_xid = 0;
  double burn_in_throughput = 0;
  std::string burn_in_boot;  // The boot of the node in which it last passed.

  bool operator==(const GpuBaseline&) const = default;
};

// One piece of evidence against a GPU.
struct Finding {
  std::string cause;     // One CamelCase word, such as `Throttled`, for events and metrics.
  std::string evidence;  // In words.

  bool operator==(const Finding&) const = default;
};

// The causes that code tells apart.
inline constexpr char kLostCause[] = "Lost";
inline constexpr char kThrottledCause[] = "Throttled";
inline constexpr char kEccCause[] = "UncorrectableEcc";
inline constexpr char kRemapCause[] = "RowRemapFailed";
inline constexpr char kResetCause[] = "ResetRequired";
inline constexpr char kReportedCause[] = "ReportedUnhealthy";
inline constexpr char kLinkCause[] = "LinkDegraded";
inline constexpr char kSlowJobCause[] = "SlowJob";
inline constexpr char kUntestedCause[] = "BurnInPending";

// The verdict on a GPU, and all else that must outlive the agent. It does not change from sample to sample.
struct HealthRecord {
  GpuHealth health = GpuHealth::kHealthy;
  Finding finding;      // Empty while healthy.
  Time since{};         // Of this health.
  int quarantines = 0;  // In a row, each soon after the last one ended.
  GpuBaseline baseline;
  std::string slow_job;  // The job whose fall in throughput stands against it.
  // Jobs that accused it and left, and of which it was then cleared. To hear them again could move them for ever.
  std::vector<std::string> cleared_of;

  bool operator==(const HealthRecord&) const = default;
};

}  // namespace muster
