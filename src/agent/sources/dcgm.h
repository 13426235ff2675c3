#pragma once

#include <string>
#include <vector>

#include "agent/sources/exporter.h"

namespace muster {

// Reads NVIDIA's dcgm-exporter, under the old names of its fields and the new.
class DcgmReader : public ExporterReader {
 private:
  bool IsAboutGpu(const MetricLine& line) const override;
  void Add(const MetricLine& line) override;
  std::vector<ExportedGpu> Finish() override;
  std::string CaveatOf(const std::vector<ExportedGpu>& gpus) const override;

  void Interpret(ExportedGpu& gpu) const;

  std::vector<ExportedGpu> gpus_;
  // DCGM 4.6 has the name GPU_UTIL_RATIO, but still counts in percent.
  bool ratio_is_percent_ = false;
};

}  // namespace muster
