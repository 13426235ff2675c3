#include "objects/gpus/vendors.h"

#include <algorithm>

#include "model/gpu.h"

namespace muster {

AdvertisedGpus AdvertisedGpusOf(const Node& node) {
  const auto number = [&](std::string_view label) {
    return std::clamp<int64_t>(ParseQuantity(node.labels.Find(label).value_or("")).value_or(0), 0, INT32_MAX);
  };
  AdvertisedGpus gpus{.model = std::string(node.labels.Find("nvidia.com/gpu.product").value_or("")),
                      .count = number("nvidia.com/gpu.count"),
                      .memory = number("nvidia.com/gpu.memory") << 20};
  gpus.in_parts = gpus.model.find("-MIG-") != std::string::npos || gpus.model.ends_with("-SHARED") ||
                  number("nvidia.com/gpu.replicas") > 1;
  for (const auto& [name, amount] : node.allocatable) {
    gpus.any |= amount > 0 && name.find("gpu") != std::string::npos;
    gpus.some_partitioned |= amount > 0 && name.starts_with("nvidia.com/mig-");
  }
  return gpus;
}

// Vendors name their DRA drivers like their extended resources, as in `gpu.amd.com`.
Device::Kind KindOfDevice(std::string_view driver, std::string_view device) {
  if (driver == kGpuDriver && device.find("-mig-") == std::string_view::npos) return Device::Kind::kGpu;
  return driver.find("gpu") != std::string_view::npos ? Device::Kind::kOtherGpu : Device::Kind::kOther;
}

}  // namespace muster
