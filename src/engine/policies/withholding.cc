#include "engine/policies/withholding.h"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "engine/devices/fitness.h"
#include "engine/devices/inventory.h"

namespace muster {
namespace {

// `muster-quarantine.CHECKSUM.NODE`, as a device's own name may be too long to fit.
std::string MarkerName(const DeviceId& device, const std::string& node) {
  boost::crc_32_type checksum;
  const std::string key = device.Key();
  checksum.process_bytes(key.data(), key.size());
  return fmt::format("{}{:08x}.{}", Withhold::kNamePrefix, checksum.checksum(), node);
}

std::string NodeOfMarker(const std::string& name) {
  return name.substr(name.find('.', Withhold::kNamePrefix.size()) + 1);
}

}  // namespace

bool Withholding::Note(const ObjectRef& object, bool present) {
  if (!object.name.starts_with(Withhold::kNamePrefix)) return false;
  if (present) {
    existing_.try_emplace(object.Key(), Marker{object});
  } else {
    existing_.erase(object.Key());
    asked_.erase(object.name);
  }
  return true;
}

void Withholding::NoteRelease(const ObjectRef& claim) {
  if (asked_.empty() || claim.name.starts_with(Withhold::kNamePrefix)) return;
  const AllocationResult* allocation = cluster_.ledger.devices().claims().StoredAllocation(claim);
  if (!allocation) return;
  for (const AllocatedDevice& device : allocation->devices) released_.insert(device.id.Key());
}

// Another Muster looks after those.
bool Withholding::InOtherPool(const std::string& node) const {
  const std::optional<NodeId> id = cluster_.ledger.nodes().Find(node);
  const Node* object = id ? cluster_.ledger.nodes().Get(*id) : nullptr;
  return object && !cluster_.settings.node_pool.Matches(object->labels);
}

void Withholding::Reconcile() {
  std::set<std::string> wanted;
  for (const std::string& node : reports_.troubled()) {
    const std::optional<NodeId> id = cluster_.ledger.nodes().Find(node);
    if (!id || InOtherPool(node)) continue;
    const GpuReports::Report& report = reports_.all().at(node);
    std::vector<DeviceId> devices;
    for (const Gpu& gpu : report.said.gpus) {
      if (!report.OutOfUse(gpu) && !gpu.awaits_burn_in()) continue;
      for (const DeviceState* device : cluster_.ledger.devices().On(*id)) {
        if (GpuUuidOf(*device) == gpu.uuid) devices.push_back(device->Id());
      }
    }
    for (DeviceId& device : devices) {
      const std::string& name = *wanted.insert(MarkerName(device, node)).first;
      const bool again = released_.contains(device.Key());
      if (again || !asked_.contains(name)) apply_(PlanToReport(Withhold{{.name = name}, std::move(device), again}));
    }
  }
  released_.clear();
  asked_ = std::move(wanted);
  for (auto& [key, marker] : existing_) {
    if (asked_.contains(marker.ref.name) || InOtherPool(NodeOfMarker(marker.ref.name))) continue;
    if (!std::exchange(marker.removal_asked, true)) apply_(PlanToReport(Withhold{marker.ref}));
  }
}

}  // namespace muster
