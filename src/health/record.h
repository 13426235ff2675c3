#pragma once

#include <cstdint>
#include <string>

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
inline constexpr char kLinkCause[] = "LinkDegraded";

// The verdict on a GPU, and all else that must outlive the agent. It does not change from sample to sample.
struct HealthRecord {
  GpuHealth health = GpuHealth::kHealthy;
  Finding finding;      // Empty while healthy.
  Time since{};         // Of this health.
  int quarantines = 0;  // In a row, each soon after the last one ended.
  GpuBaseline baseline;

  bool operator==(const HealthRecord&) const = default;
};

}  // namespace muster
