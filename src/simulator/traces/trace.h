#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/queue.h"
#include "model/time.h"

namespace muster {

// Stands for an amount of CPU or memory that the trace does not give, and that therefore never runs out.
inline constexpr int64_t kAmple = int64_t{1} << 50;
inline constexpr int kMaxGpusPerNode = 128;
inline constexpr int kMaxJobGpus = 1 << 17;
inline constexpr int kMaxTraceNodes = 200'000;
inline constexpr int kMaxTracePods = 2'000'000;  // Of all jobs together.

inline double InHours(Duration span) { return std::chrono::duration<double, std::chrono::hours::period>(span).count(); }

// Leaf, spine and core, each named uniquely in the cluster; empty where unknown.
using Switches = std::array<std::string, 3>;

struct TraceNode {
  std::string name;
  int64_t cpu = kAmple;  // Millicores.
  int64_t memory = kAmple;
  int gpus = 0;
  std::string model;
  Switches switches;

  bool operator==(const TraceNode&) const = default;
};

// A gang of equal pods, usually of one.
struct TraceJob {
  std::string name;  // Unique in the trace.
  std::string
      history_name;  // As its owner called it, like other runs of the same work. Empty if the file has only ids.
  std::string user;
  std::string queue;
  int32_t priority = 0;
  int pods = 1;
  int64_t cpu = 0;  // These three are for each pod.
  int64_t memory = 0;
  GpuRequest gpus;
  Duration submitted{};  // After the first job.
  Duration duration{};   // The engine is never told.
  std::optional<Duration> declared;

  int64_t gpu_milli() const { return int64_t{pods} * gpus.count * gpus.milli; }
  double gpu_count() const { return static_cast<double>(gpu_milli()) / kWholeGpu; }
  bool operator==(const TraceJob&) const = default;
};

struct NodeFault {
  Duration at{};
  size_t node = 0;
  bool begins = true;  // Otherwise it ends.
};

struct Trace {
  std::vector<TraceNode> nodes;
  std::vector<TraceJob> jobs;
  std::vector<Queue> queues;         // From manifests. Any other that a job names has weight 1 and no limit.
  std::vector<NodeFault> faults;     // In time order.
  std::vector<TraceJob> drawn_from;  // The jobs of the file, if `jobs` is a sample of them.
  std::optional<Time> start;         // When the first job came, if the file has dates.

  int64_t gpu_milli() const {
    int64_t milli = 0;
    for (const TraceNode& node : nodes) milli += int64_t{node.gpus} * kWholeGpu;
    return milli;
  }
};

}  // namespace muster
