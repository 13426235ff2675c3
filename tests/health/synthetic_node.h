#pragma once

// A SYNTHETIC node of eight GPUs, for judging the detector. No curve here was measured on hardware.
// Each GPU is one thermal mass, dT/dt = (inlet + resistance * power - T) / lag, whose driver cuts power to hold it at
// the limit. Load comes in jobs with pauses. Sensors are noisy, flicker and drop samples.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "health/monitor.h"

namespace muster {

enum class CoolingFault : uint8_t { kNone, kSudden, kGradual };

// Times are those of the first occurrence on the faulty GPU.
struct SyntheticOutcome {
  std::optional<Time> throttled, suspect, quarantined;
  int false_suspects = 0;  // Sound GPUs that were ever Suspect.
  int false_quarantines = 0;
  int sound_gpus = 0;
};

class SyntheticNode {
 public:
  static constexpr Duration kLength = std::chrono::hours(2);

  SyntheticNode(uint64_t seed, CoolingFault fault) : random_(seed), fault_(fault) {
    inlet_ = Between(20, 30);
    const double typical_rise = Between(35, 46);  // With the inlet and the rows, 55 to 84 C at full load.
    for (size_t i = 0; i < gpus_.size(); ++i) {
      double rise = typical_rise + (i % 2 == 1 ? Between(3, 8) : 0);  // The back row breathes warmer air.
      gpus_[i] = {.resistance = rise / kFullPower, .lag = Between(20, 90), .temperature = inlet_ + 5};
    }
    fault_start_ = Between(600, 1800);
    fault_ramp_ = fault == CoolingFault::kGradual ? Between(900, 3600) : 1;
    fault_factor_ = Between(2, 2.6);
  }

  SyntheticOutcome Run(const HealthPolicy& policy = {}) {
    HealthMonitor monitor(policy);
    SyntheticOutcome outcome;
    std::array<GpuHealth, 8> worst{};
    const double step = std::chrono::duration<double>(policy.interval).count();
    for (Duration elapsed = policy.interval; elapsed <= kLength; elapsed += policy.interval) {
      const Time now(elapsed);
      std::vector<GpuSample> samples = Advance(std::chrono::duration<double>(elapsed).count(), step);
      if (gpus_[0].throttled && !outcome.throttled) outcome.throttled = now;
      if (Between(0, 1) < 0.01) continue;
      monitor.Observe(now, samples);
      for (size_t i = 0; i < worst.size(); ++i) worst[i] = std::max(worst[i], monitor.record(samples[i].uuid).health);
      if (worst[0] >= GpuHealth::kSuspect && !outcome.suspect) outcome.suspect = now;
      if (worst[0] == GpuHealth::kQuarantined && !outcome.quarantined) outcome.quarantined = now;
    }
    for (size_t i = fault_ == CoolingFault::kNone ? 0 : 1; i < worst.size(); ++i) {
      ++outcome.sound_gpus;
      outcome.false_suspects += worst[i] == GpuHealth::kSuspect ? 1 : 0;
      outcome.false_quarantines += worst[i] == GpuHealth::kQuarantined ? 1 : 0;
    }
    return outcome;
  }

 private:
  static constexpr double kLimit = 85, kFullPower = 700, kIdlePower = 70, kFullClock = 1980;

  struct Device {
    double resistance, lag, temperature;
    bool throttled = false;
    double job_ends = 0, job_starts = 0, job_power = 0;
  };

  // The standard distributions differ between libraries.
  double Between(double low, double high) {
    return low + (high - low) * static_cast<double>(random_() >> 11) * 0x1p-53;
  }

  std::vector<GpuSample> Advance(double time, double step) {
    std::vector<GpuSample> samples;
    for (size_t i = 0; i < gpus_.size(); ++i) {
      double wear =
          i == 0 && fault_ != CoolingFault::kNone ? std::clamp((time - fault_start_) / fault_ramp_, 0.0, 1.0) : 0;
      samples.push_back(Advance(gpus_[i], gpus_[i].resistance * (1 + wear * (fault_factor_ - 1)), time, step));
      samples.back().uuid = "GPU-" + std::to_string(i);
    }
    return samples;
  }

  GpuSample Advance(Device& gpu, double resistance, double time, double step) {
    if (time >= gpu.job_ends) {
      gpu.job_starts = time + Between(0, 120);
      gpu.job_ends = gpu.job_starts + Between(600, 3600);
      gpu.job_power = std::min(kFullPower, Between(0.85, 1.15) * kFullPower);
    }
    const bool working = time >= gpu.job_starts && Between(0, 1) > 0.03;
    const double wanted = working ? gpu.job_power * Between(0.97, 1) : kIdlePower;
    gpu.temperature += (inlet_ + resistance * wanted - gpu.temperature) * (1 - std::exp(-step / gpu.lag));
    gpu.throttled = gpu.temperature >= kLimit;
    gpu.temperature = std::min(gpu.temperature, kLimit);
    const double power = gpu.throttled ? std::min(wanted, (kLimit - inlet_) / resistance) : wanted;
    const double shown = std::round(gpu.temperature + Between(-1, 1));
    return {.model = "Synthetic",
            .temperature = shown,
            .headroom = kLimit - shown,
            .utilization = working ? std::round(Between(92, 100)) : 0,
            .power = power,
            .clock = working ? kFullClock * power / wanted : 345,
            .clock_events = (gpu.throttled ? clock_event::kSoftwareThermal : 0) |
                            (working && gpu.job_power == kFullPower ? clock_event::kPowerCap : 0) |
                            (Between(0, 1) < 0.005 ? clock_event::kHardwareSlowdown : 0)};
  }

  std::mt19937_64 random_;
  CoolingFault fault_;
  std::array<Device, 8> gpus_{};
  double inlet_, fault_start_, fault_ramp_, fault_factor_;
};

}  // namespace muster
