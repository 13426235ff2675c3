#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace muster {

// Why a GPU's clocks are held down: NVML's bits, which DCGM shares.
namespace clock_event {
inline constexpr uint64_t kApplicationClocks = 0x2;
inline constexpr uint64_t kPowerCap = 0x4;
inline constexpr uint64_t kHardwareSlowdown = 0x8;
inline constexpr uint64_t kSoftwareThermal = 0x20;
inline constexpr uint64_t kHardwareThermal = 0x40;
inline constexpr uint64_t kPowerBrake = 0x80;
// The others are a GPU doing as it was told.
inline constexpr uint64_t kFaults = kHardwareSlowdown | kSoftwareThermal | kHardwareThermal | kPowerBrake;
}  // namespace clock_event

inline constexpr double kLoadedUtilization = 50;  // Percent.

// One look at one GPU. What the source could not read is unset, and is never evidence either way.
struct GpuSample {
  std::string uuid;
  std::string model;
  bool repeat = false;  // The source has not looked again since the last sample. Only NewXids can be news.

  std::optional<double> temperature;  // Celsius.
  std::optional<double> headroom;     // Degrees left before heat slows it down.
  std::optional<double> utilization;  // Percent.
  std::optional<double> power;        // Watts.
  std::optional<double> clock;        // MHz, of the multiprocessors.
  std::optional<uint64_t> clock_events;
  bool dozing = false;  // In a power-saving state, in which a sound PCIe link may narrow.

  std::optional<int> pcie_width;
  std::optional<int> nvlinks;                   // Active ones.
  std::optional<int64_t> uncorrectable_errors;  // Since the driver was loaded.
  std::optional<bool> remap_failed;
  std::optional<bool> needs_reset;
  std::optional<bool> reported_unhealthy;  // By the vendor's own checks.
  bool lost = false;                       // The driver says so.
  std::vector<int> xids;                   // Raised since the previous sample.
  std::vector<int> fatal_xids;             // Likewise, with a subcode that shows them to be fatal.
  std::optional<int> last_xid;             // From sources that only repeat the latest code, however old.

  GpuSample NewXids() const { return {.uuid = uuid, .xids = xids, .fatal_xids = fatal_xids}; }
  bool throttled() const { return (clock_events.value_or(0) & clock_event::kFaults) != 0; }
  bool loaded() const { return utilization.value_or(0) >= kLoadedUtilization; }
};

}  // namespace muster
