#pragma once

#include <filesystem>
#include <string>

#include "tests/support/process.h"

namespace muster {

// The GPUs that the stand-in NVML library shows. See nvml/stand_in.cc for their description.
class StandInGpus {
 public:
  explicit StandInGpus(const std::string& description) { Set(description); }

  // In one step, since an agent may be reading.
  void Set(const std::string& description) const { std::filesystem::rename(dir_.Write("next", description), path()); }
  void UnloadDriver() const { std::filesystem::remove(path()); }

  // The value for NVML_STAND_IN.
  std::string path() const { return dir_.path() / "gpus"; }
  static std::string Library() { return BuiltProgram("libnvml_stand_in.so"); }

 private:
  TempDir dir_;
};

}  // namespace muster
