#pragma once

#include <boost/json/object.hpp>
#include <string>
#include <vector>

#include "formats/json.h"
#include "health/record.h"
#include "model/gpu.h"

namespace muster {

// What the agent publishes about one GPU, which is also all that it needs after a restart.
struct GpuStatus {
  Gpu gpu;  // Its health, reason, cause and since repeat the record's.
  std::string bus_id;
  HealthRecord record;

  bool operator==(const GpuStatus&) const = default;
};

// `GPU-... is Quarantined: the evidence`.
std::string DescribeHealth(const Gpu& gpu);

// A GpuNode's `status`.
boost::json::object WriteGpuStatuses(const std::vector<GpuStatus>& gpus);
// From a whole GpuNode. Throws FieldError.
std::vector<GpuStatus> ReadGpuStatuses(const Json& gpu_node);

}  // namespace muster
