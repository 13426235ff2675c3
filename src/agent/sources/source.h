#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "agent/text.h"
#include "health/sample.h"
#include "model/gpu.h"
#include "model/time.h"

namespace muster {

// All that a source says about one GPU. What it does not say is empty, zero or unset.
struct GpuReading {
  GpuSample sample;
  std::string bus_id;        // As CanonicalBusId spells it.
  std::optional<int> minor;  // The N of /dev/nvidiaN.
  int64_t memory = 0;        // Bytes.
  std::optional<std::vector<GpuLink>> links;
  std::optional<std::vector<std::string>> users;
  std::optional<bool> mig;              // It is divided into partitions.
  std::vector<std::string> partitions;  // Their UUIDs, where the source can tell.
  bool occupied = false;                // Some process computes on it.
  bool stale = false;                   // The source has repeated these values for too long.

  // Keeps `users` sorted, with each pod once.
  void AddUser(const std::string& pod) {
    if (!users) users.emplace();
    const auto place = std::ranges::lower_bound(*users, pod);
    if (place == users->end() || *place != pod) users->insert(place, pod);
  }
};

struct Reading {
  std::vector<GpuReading> gpus;           // Each with a UUID of its own.
  std::vector<std::string> lost_bus_ids;  // Of GPUs too far gone to give their UUID.
  bool complete = true;                   // A GPU that is not listed is not there.
  // By UUID. The pods on a GPU that has vanished are those that most need to move.
  std::map<std::string, std::vector<std::string>> users_of_unlisted;
  std::string caveat;  // What the source should show and does not, and the remedy.
};

// The source could not be read, which says nothing about any GPU.
class SourceError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class GpuSource {
 public:
  virtual ~GpuSource() = default;
  // Blocks while it reads. Throws SourceError; a later call may succeed.
  virtual Reading Read(Time now) = 0;
};

// From performance state P5 on, a GPU is saving power.
inline constexpr int kFirstDozingState = 5;

// Not a MIG partition's, and not `N/A`.
inline bool IsGpuUuid(std::string_view text) { return text.starts_with("GPU-") && PlainAscii(text) == text; }

// Of NVML's recovery actions, which DCGM shares: a reset, a reboot, and a drain and reset.
inline bool RecoveryNeedsReset(int64_t action) { return action == 1 || action == 2 || action == 4; }

inline int64_t FromMebibytes(double count) { return static_cast<int64_t>(std::clamp(count, 0.0, 1e9)) << 20; }

// The driver lowers clocks at the maximum operating temperature, a little before the hardware does at the slowdown one.
// GPUs that give margins leave these unset, or near zero.
inline std::optional<double> LowerLimit(std::optional<double> slowdown, std::optional<double> max_operating) {
  constexpr double kLeastTemperature = 40;
  if (slowdown < kLeastTemperature) return max_operating < kLeastTemperature ? std::nullopt : max_operating;
  return max_operating < kLeastTemperature ? slowdown : std::min(slowdown, max_operating);
}

// These do no I/O until the first Read, so the agent may start before the driver does.
std::unique_ptr<GpuSource> NewNvmlSource(std::string library);
std::unique_ptr<GpuSource> NewSmiSource(Duration timeout);

}  // namespace muster
