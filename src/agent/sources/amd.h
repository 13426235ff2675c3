#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/sources/exporter.h"

namespace muster {

// Reads ROCm's device-metrics-exporter, whatever prefix it gives to its metrics. A partitioned GPU is one GPU.
class AmdReader : public ExporterReader {
 private:
  // What the exporter calls a GPU: a whole one, or a partition.
  struct Device {
    ExportedGpu gpu;
    std::string serial;
    bool secondary = false;  // A partition other than the first, which alone has the sensors.
  };
  // The exporter counts the time spent throttled, so it takes two pages to see any.
  struct Residencies {
    Fields counters;
    std::optional<uint64_t> events;
  };

  bool IsAboutGpu(const MetricLine& line) const override;
  void Add(const MetricLine& line) override;
  std::vector<ExportedGpu> Finish() override;
  std::string CaveatOf(const std::vector<ExportedGpu>& gpus) const override;

  void FoldPartitions();
  void Interpret(ExportedGpu& gpu);
  std::optional<uint64_t> ClockEventsOf(const ExportedGpu& gpu);

  std::map<int, Device> devices_;                   // By `gpu_id`.
  std::map<std::string, Residencies> residencies_;  // By UUID.
};

}  // namespace muster
