#pragma once

#include <cstdint>

// The parts of NVML's binary interface that the agent uses, so that the build needs no CUDA.
namespace muster::nvml {

using Device = void*;
using EventSet = void*;

inline constexpr int kSuccess = 0;
inline constexpr int kUninitialised = 1;
inline constexpr int kBadArgument = 2;
inline constexpr int kNotSupported = 3;
inline constexpr int kNotFound = 6;
inline constexpr int kBufferTooSmall = 7;
inline constexpr int kDriverNotLoaded = 9;
inline constexpr int kTimeout = 10;
inline constexpr int kGpuLost = 15;
inline constexpr int kResetRequired = 16;
inline constexpr int kVersionMismatch = 18;

inline constexpr int kGpuSensor = 0;
inline constexpr int kSlowdownThreshold = 1;
inline constexpr int kMaxOperatingThreshold = 3;
inline constexpr int kSmClock = 1;
inline constexpr int kUncorrected = 1;
inline constexpr int kVolatile = 0;
inline constexpr int kRemoteSwitch = 2;
inline constexpr int kUnknownPerformanceState = 32;
inline constexpr unsigned kMigEnabled = 1;
inline constexpr unsigned kMostNvlinks = 36;
inline constexpr uint64_t kXidEvent = 0x8;
inline constexpr unsigned kRecoveryActionField = 230;

struct Pci {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};
struct Memory {
  uint64_t total, free, used;
};
struct Utilization {
  unsigned gpu, memory;
};
struct Temperature {
  unsigned version = 0x0100000C;
  int sensor = kGpuSensor;
  int celsius = 0;
};
struct Margin {
  unsigned version = 0x01000008;
  int degrees = 0;
};
struct Field {
  unsigned id, scope;
  int64_t timestamp, latency;
  int type, status;
  uint64_t value;  // A union; narrower integers are in its low bytes.
};
struct Event {
  Device device;
  uint64_t type, data;
  unsigned gpu_instance, compute_instance;
};
static_assert(sizeof(Pci) == 68 && sizeof(Field) == 40 && sizeof(Event) == 32);

}  // namespace muster::nvml
