#include "engine/policies/device_conflict.h"

#include <fmt/format.h>

#include <chrono>

#include "engine/gangs/member.h"

namespace muster {

void DeviceConflicts::Add(ObjectRef pod, const DeviceId& device, const ObjectRef& rival) {
  conflicts_.emplace_back(std::move(pod),
                          fmt::format("Another scheduler gave device {} to claim {} too", device.Key(), rival.Path()));
  retry_at_ = cluster_.now;
}

void DeviceConflicts::Resolve(const PlanSink& apply) {
  if (conflicts_.empty()) return;
  std::erase_if(conflicts_, [&](const auto& conflict) {
    Member* member = cluster_.cache.Find(conflict.first);
    return !member || !member->bound() ||
           apply({.evictions = {{member, "DeviceConflict", conflict.second}}, .breaks_minimums = true});
  });
  retry_at_ = cluster_.now + std::chrono::seconds(5);
}

}  // namespace muster
