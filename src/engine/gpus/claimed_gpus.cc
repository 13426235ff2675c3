#include "engine/gpus/claimed_gpus.h"

#include <algorithm>
#include <utility>

namespace muster {

void ClaimedGpus::Take(const Object& object, bool present) {
  offer_.Take(object, present);
  if (const auto* claim = std::get_if<ResourceClaim>(&object)) TakeClaim(*claim, present);
  if (const auto* slice = std::get_if<ResourceSlice>(&object)) TakeSlice(*slice, present);
  if (const auto* device_class = std::get_if<DeviceClass>(&object)) {
    backing_classes_.erase(device_class->ref.name);
    if (present && device_class->extended_resource == kGpu) backing_classes_.insert(device_class->ref.name);
  }
}

void ClaimedGpus::TakeClaim(const ResourceClaim& claim, bool present) {
  const std::string path = claim.ref.Path();
  allocated_.erase(path);
  unallocated_.erase(path);
  if (!present) return;
  if (!claim.allocation) {
    unallocated_[path] = claim.requests;
    return;
  }
  for (const AllocatedDevice& device : claim.allocation->devices) {
    if (!device.admin_access && IsWholeGpuDevice(device.id.driver, device.id.name))
      allocated_[path].push_back(device.consumed);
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
  int64_t milli = 0;
  if (const auto found = allocated_.find(claim); found != allocated_.end()) {
    for (const NamedAmounts& consumed : found->second) milli += ShareOf(consumed);
  }
  if (const auto found = unallocated_.find(claim); found != unallocated_.end()) {
    for (const std::vector<DeviceRequest>& alternatives : found->second) {
      int64_t most = 0;
      for (const DeviceRequest& request : alternatives)
        most = std::max(most, offer_.MostFor(request) * ShareOf(request.capacity));
      milli += most;
    }
  }
  return milli;
}

}  // namespace muster
