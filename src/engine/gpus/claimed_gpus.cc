#include "engine/gpus/claimed_gpus.h"

#include <algorithm>
#include <utility>

namespace muster {
namespace {

bool IsWholeGpuDevice(std::string_view driver, std::string_view device) {
  return driver == kGpuDriver && device.find("-mig-") == std::string_view::npos;
}

}  // namespace

void ClaimedGpus::Take(const Object& object, bool present) {
  if (const auto* claim = std::get_if<ResourceClaim>(&object)) TakeClaim(*claim, present);
  if (const auto* slice = std::get_if<ResourceSlice>(&object)) TakeSlice(*slice, present);
  if (const auto* device_class = std::get_if<DeviceClass>(&object)) {
    backing_classes_.erase(device_class->ref.name);
    if (present && device_class->extended_resource == kGpu) backing_classes_.insert(device_class->ref.name);
  }
}

void ClaimedGpus::TakeClaim(const ResourceClaim& claim, bool present) {
  std::vector<Portion> portions;
  if (present && claim.allocation) {
    for (const AllocatedDevice& device : claim.allocation->devices) {
      if (!device.admin_access && IsWholeGpuDevice(device.id.driver, device.id.name))
        portions.push_back({.capacity = device.consumed});
    }
  } else if (present) {
    for (const std::vector<DeviceRequest>& alternatives : claim.requests) {
      const auto request = std::ranges::find(alternatives, kGpuDriver, &DeviceRequest::device_class);
      if (request != alternatives.end() && !request->admin_access)
        portions.push_back({std::max(request->count, 1), request->capacity});
    }
  }
  if (portions.empty()) {
    claims_.erase(claim.ref.Path());
  } else {
    claims_[claim.ref.Path()] = std::move(portions);
  }
}

void ClaimedGpus::TakeSlice(const ResourceSlice& slice, bool present) {
  int64_t gpus = 0;
  for (const Device& device : slice.devices) {
    if (!present || !IsWholeGpuDevice(slice.driver, device.name)) continue;
    ++gpus;
    if (!device.shareable) continue;
    for (const DeviceCapacity& capacity : device.capacity) totals_[capacity.name].insert(capacity.total);
  }
  published_ += gpus - std::exchange(gpus_in_slice_[slice.ref.name], gpus);
  if (gpus == 0) gpus_in_slice_.erase(slice.ref.name);
}

// The most that it could be: its part of the smallest GPU that has so much.
int64_t ClaimedGpus::ShareOf(const NamedAmounts& capacity) const {
  int64_t share = 0;
  for (const auto& [name, amount] : capacity) {
    const auto totals = totals_.find(name);
    if (totals == totals_.end() || amount <= 0) continue;
    const auto total = totals->second.lower_bound(amount);
    if (total != totals->second.end())
      share = std::max(share, static_cast<int64_t>((amount * kWholeGpu + *total - 1) / *total));
  }
  return share == 0 ? kWholeGpu : share;
}

int64_t ClaimedGpus::MilliOf(const std::string& claim) const {
  const auto found = claims_.find(claim);
  if (found == claims_.end()) return 0;
  int64_t milli = 0;
  for (const Portion& portion : found->second) milli += portion.devices * ShareOf(portion.capacity);
  return milli;
}

}  // namespace muster
