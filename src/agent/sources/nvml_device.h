#pragma once

#include <map>
#include <optional>
#include <string>

#include "agent/shared_library.h"
#include "agent/sources/nvml_abi.h"
#include "agent/sources/source.h"

namespace muster {

// One GPU as NVML shows it. Any query may be unsupported, or missing from an old driver.
class NvmlDevice {
 public:
  // Reads what never changes. `library` must outlive this object.
  NvmlDevice(const SharedLibrary& library, nvml::Device handle);

  // All but `links` and XIDs.
  GpuReading Read();
  // Where its active NVLinks lead. LinkTo needs it done for both ends.
  void TraceNvlinks();
  GpuLink LinkTo(NvmlDevice& peer);

  nvml::Device handle() const { return handle_; }
  // Empty if it would not say.
  const std::string& uuid() const { return identity_.sample.uuid; }

 private:
  // Calls `function(device, arguments..., &result)`.
  template <typename Result, typename... Arguments>
  std::optional<Result> Query(const char* function, Arguments... arguments);
  bool Succeeded(int status);
  std::string QueryText(const char* function, nvml::Device device);

  void ReadTemperatures(GpuSample& sample);
  void ReadErrors(GpuSample& sample);
  void ReadPartitions(GpuReading& reading);
  std::optional<std::vector<unsigned>> ActiveNvlinks();

  const SharedLibrary* library_;
  nvml::Device handle_;
  GpuReading identity_;
  std::optional<double> temperature_limit_;
  std::map<std::string, int> nvlinks_by_bus_id_;
  int nvlinks_to_switches_ = 0;
  bool lost_ = false;
  bool needs_reset_ = false;
};

}  // namespace muster
