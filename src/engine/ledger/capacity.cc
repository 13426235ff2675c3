#include "engine/ledger/capacity.h"

#include <algorithm>

#include "engine/devices/link_choice.h"

namespace muster {
namespace {

// Far more pods than any node runs, and small enough to sum over a cluster.
constexpr int kBoundlessRoom = 1 << 20;

// In thousandths of a byte.
int64_t MemoryLeft(const NodeState& node, const Capacity& capacity, size_t device) {
  return capacity.gpu_milli[device] * node.devices[device].memory - capacity.DustOn(device);
}

void LowerTo(Capacity& least, const Capacity& other) {
  for (size_t i = 0; i < other.amounts.size(); ++i) {
    const auto resource = static_cast<ResourceId>(i);
    if (other.amounts[resource] < least.amounts[resource])
      least.amounts.Add(resource, other.amounts[resource] - least.amounts[resource]);
  }
  for (size_t i = 0; i < least.gpu_milli.size(); ++i)
    least.gpu_milli[i] = std::min(least.gpu_milli[i], other.gpu_milli[i]);
  if (!other.gpu_dust.empty()) least.gpu_dust.resize(other.gpu_dust.size());
  for (size_t i = 0; i < other.gpu_dust.size(); ++i) least.gpu_dust[i] = std::max(least.gpu_dust[i], other.gpu_dust[i]);
}

int LinkedRoom(const NodeState& node, const Capacity& capacity, const Shape& shape) {
  std::vector<int> open;
  for (size_t i = 0; i < node.devices.size(); ++i) {
    if (PodsOn(node, capacity, shape, i) > 0) open.push_back(static_cast<int>(i));
  }
  return CountNvlinkedSets(*node.inventory, open, shape.direct_gpus().count);
}

}  // namespace

int PodsOn(const NodeState& node, const Capacity& capacity, const Shape& shape, size_t device) {
  const int free = capacity.gpu_milli[device];
  if (free < shape.direct_gpus().milli) return 0;
  if (shape.takes_any_gpu && node.plain_devices && capacity.gpu_dust.empty()) return free / shape.direct_gpus().milli;
  const DirectGpu& gpu = node.devices[device];
  const std::optional<int> share = ShareOn(gpu, shape);
  if (!share || free < *share) return 0;
  const int64_t dust = DustTaken(gpu, shape.direct_gpus());
  if (gpu.memory == 0 || (dust == 0 && capacity.DustOn(device) == 0)) return free / *share;
  return static_cast<int>(std::max<int64_t>(MemoryLeft(node, capacity, device), 0) / (*share * gpu.memory + dust));
}

void Capacity::Apply(const Allocation& allocation, int sign) {
  for (const Need& need : allocation.shape->requests) amounts.Add(need.resource, sign * need.amount);
  if (const int64_t named = NamedInstead(*allocation.shape); named > 0) amounts.Add(kGpuId, sign * named);
  for (const GpuGrant& gpu : allocation.grants.gpus) {
    if (gpu.index < 0) continue;
    gpu_milli[gpu.index] += sign * gpu.milli;
    if (gpu.dust == 0) continue;
    gpu_dust.resize(gpu_milli.size());
    gpu_dust[gpu.index] -= sign * gpu.dust;
  }
}

int64_t NodeState::GpuMilli(const Capacity& capacity) const {
  int64_t milli = GpuMilli(capacity, kGpuId);
  if (!any_other_gpus) return milli;
  for (const GpuOffer& offer : routes.offers)
    milli += offer.resource == kGpuId ? 0 : GpuMilli(capacity, offer.resource);
  return milli;
}

int64_t NodeState::GpuMilli(const Capacity& capacity, ResourceId resource) const {
  if (resource != kGpuId) return std::clamp<int64_t>(capacity.amounts[resource], 0, INT32_MAX) * kWholeGpu;
  int64_t milli = std::max<int64_t>(capacity.amounts[kGpuId], 0) * kWholeGpu;
  if (any_claimed_gpus)
    milli = std::max<int64_t>(milli + std::max<int64_t>(capacity.amounts[kClaimedGpuId], 0) - milli_on_two_routes, 0);
  for (size_t i = 0; i < devices.size(); ++i) milli += Usable(i) ? std::max(capacity.gpu_milli[i], 0) : 0;
  return milli;
}

Capacity NodeState::Unheld() const {
  Capacity left = empty;
  for (const Allocation* allocation : allocations) {
    if (!allocation->held) left.Apply(*allocation, -1);
  }
  return left;
}

// What is left falls only when an allocation starts, so those are the times to look at.
Capacity NodeState::LeastDuring(const Interval& interval) const {
  boost::container::small_vector<Time, 4> starts = {interval.start};
  for (const Allocation* allocation : allocations) {
    const Time start = allocation->interval.start;
    if (interval.Contains(start) && std::ranges::count(starts, start) == 0) starts.push_back(start);
  }
  Capacity least = empty;
  for (const Time time : starts) {
    Capacity left = empty;
    for (const Allocation* allocation : allocations) {
      if (allocation->interval.Contains(time)) left.Apply(*allocation, -1);
    }
    LowerTo(least, left);
  }
  return least;
}

int ShareTaken(const DirectGpu& device, const GpuRequest& request) {
  if (request.memory == 0) return std::max(request.milli, 1);
  if (request.memory >= device.memory) return kWholeGpu;
  return std::max({request.milli, static_cast<int>(request.memory * kWholeGpu / device.memory), 1});
}

int64_t DustTaken(const DirectGpu& device, const GpuRequest& request) {
  if (request.memory == 0 || request.memory >= device.memory) return 0;
  return std::max<int64_t>(request.memory * kWholeGpu - ShareTaken(device, request) * device.memory, 0);
}

std::optional<int> ShareOn(const DirectGpu& device, const Shape& shape) {
  if (!device.usable || shape.direct_gpus().memory > device.memory) return std::nullopt;
  if (!shape.models.empty() && std::ranges::find(shape.models, device.model) == shape.models.end()) return std::nullopt;
  const GpuSelector& selector = shape.demands->gpu_selector;
  if (!selector.empty() && !selector.Matches(device.model_words, device.memory)) return std::nullopt;
  return ShareTaken(device, shape.direct_gpus());
}

int DeviceRoom(const NodeState& node, const Capacity& capacity, const Shape& shape) {
  const int count = shape.direct_gpus().count;
  if (count == 0) return kBoundlessRoom;
  if (capacity.NamedInstead(shape) > 0)
    return static_cast<int>(std::clamp<int64_t>(capacity.amounts[kGpuId] / count, 0, kBoundlessRoom));
  if (shape.needs_linked_gpus && node.has_nvlinks) return LinkedRoom(node, capacity, shape);
  const int milli = shape.direct_gpus().milli;
  // The commonest case by far, which needs no look at the devices themselves.
  if (shape.takes_any_gpu && node.plain_devices && capacity.gpu_dust.empty() && (count == 1 || milli == kWholeGpu)) {
    int shares = 0;
    for (const int free : capacity.gpu_milli)
      shares += milli == kWholeGpu ? free == kWholeGpu : std::max(free, 0) / milli;
    return shares / count;
  }
  // One pod's shares lie on distinct devices, so no device can give `pods` pods more than `pods` shares.
  const auto shares_for = [&](int pods) {
    int shares = 0;
    for (size_t i = 0; i < node.devices.size(); ++i) shares += std::min(PodsOn(node, capacity, shape, i), pods);
    return shares;
  };
  int pods = shares_for(kBoundlessRoom) / count;
  if (count == 1 || milli == kWholeGpu) return pods;
  while (pods > 0 && shares_for(pods) < pods * count) --pods;
  return pods;
}

int Room(const NodeState& node, const Capacity& capacity, const Shape& shape) {
  return RoomWithin(DeviceRoom(node, capacity, shape), capacity, shape);
}

int RoomWithin(int device_room, const Capacity& capacity, const Shape& shape) {
  int64_t room = device_room;
  for (const Need& need : shape.requests) {
    const int64_t left = capacity.amounts[need.resource];
    if (room == 0 || left < need.amount) return 0;
    room = std::min(room, left / need.amount);
  }
  return static_cast<int>(room);
}

bool FallsShort(const NodeState& node, const Capacity& left, const Allocation& allocation) {
  const auto short_of_gpu = [&](const GpuGrant& gpu) {
    return gpu.index >= 0 && (left.gpu_milli[gpu.index] < 0 || MemoryLeft(node, left, gpu.index) < 0);
  };
  return std::ranges::any_of(allocation.shape->requests,
                             [&](const Need& need) { return left.amounts[need.resource] < 0; }) ||
         (left.NamedInstead(*allocation.shape) > 0 && left.amounts[kGpuId] < 0) ||
         std::ranges::any_of(allocation.grants.gpus, short_of_gpu);
}

bool Overdrawn(const NodeState& node, const Allocation& allocation) {
  return FallsShort(node, node.LeastDuring(allocation.interval), allocation);
}

bool Crowded(const NodeState& node, const Allocation& allocation) {
  Capacity left = node.empty;
  for (const Allocation* other : node.allocations) left.Apply(*other, -1);
  return FallsShort(node, left, allocation);
}

}  // namespace muster
