#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/base/interval.h"
#include "engine/base/shape.h"
#include "engine/ledger/allocation.h"
#include "engine/nodes/node_filter.h"
#include "model/gpu.h"

namespace muster {

// A GPU that Muster hands out itself, on the direct route.
struct DirectGpu {
  int64_t memory = 0;
  GpuModelId model{};
  std::string model_words;
  bool usable = true;
  bool suspect = false;
  bool mig = false;  // Nor is it usable then.
};

// What is left of a node on some reckoning. Amounts fall below 0 where more is promised than the node has.
struct Capacity {
  Amounts amounts;
  boost::container::small_vector<int, 8> gpu_milli;  // By device.
  // By device, the sum of the grants' dust, so that three thirds of a GPU's memory fit and no more. Empty while none.
  std::vector<int64_t> gpu_dust;

  int64_t DustOn(size_t device) const { return device < gpu_dust.size() ? gpu_dust[device] : 0; }
  // What a pod of the shape takes of kGpu here in place of its request on the direct route.
  int NamedInstead(const Shape& shape) const {
    return shape.direct_or_named && gpu_milli.empty() ? shape.direct_gpus().count : 0;
  }
  // Gives the allocation's amounts back (+1) or takes them (-1).
  void Apply(const Allocation& allocation, int sign);
};

struct NodeState {
  // What is left for a pod that comes now and stays: the least that is unallocated at any time from now on.
  Capacity free;
  bool plain_devices = true;  // All are usable, sound and of one size, so that most choices need not read them.
  bool has_suspect_gpu = false;
  bool has_nvlinks = false;
  bool any_claimed_gpus = false;  // DRA drivers publish GPUs here, of any kind.
  bool any_other_gpus = false;    // Some offer in `routes` is not NVIDIA's.
  uint32_t spec_version = 0;      // Changes with anything but the allocations.
  int held_allocations = 0;
  int ending_allocations = 0;       // Those whose interval has an end.
  int64_t idle_gpu_milli = 0;       // At least what no pod has, whether or not it is held.
  int64_t milli_on_two_routes = 0;  // DRA GPUs that back kGpu as well.
  std::vector<DirectGpu> devices;
  std::vector<Allocation*> allocations;  // In no particular order.
  const GpuNode* inventory = nullptr;
  Capacity empty;  // Allocatable.
  GpuRoutes routes;

  bool Usable(size_t device) const { return plain_devices || devices[device].usable; }
  // The GPUs of every route and vendor together, in thousandths.
  int64_t GpuMilli(const Capacity& capacity) const;
  // Those of one accelerator's resource. NVIDIA's count as kGpu on every route.
  int64_t GpuMilli(const Capacity& capacity, ResourceId resource) const;
  // As `free`, if there were no holds.
  Capacity Unheld() const;
  // The least that is left at any time within `interval`.
  Capacity LeastDuring(const Interval& interval) const;
};

// The thousandths of the device that one pod of the shape would take; nothing if the device does not suit it.
std::optional<int> ShareOn(const DirectGpu& device, const Shape& shape);
// The same for a device that the pod already has, suitable or not. It is rounded down, and DustTaken is the rest.
int ShareTaken(const DirectGpu& device, const GpuRequest& request);
int64_t DustTaken(const DirectGpu& device, const GpuRequest& request);
// How many pods of the shape could each have a share of this one device.
int PodsOn(const NodeState& node, const Capacity& capacity, const Shape& shape, size_t device);

// How many pods of the shape fit in `capacity`, which is some reckoning of `node`.
int Room(const NodeState& node, const Capacity& capacity, const Shape& shape);
// Its two halves: what the devices of the direct route allow, and how much of that the other resources do.
int DeviceRoom(const NodeState& node, const Capacity& capacity, const Shape& shape);
int RoomWithin(int device_room, const Capacity& capacity, const Shape& shape);

// Whether `left` is below 0 in something that the allocation takes.
bool FallsShort(const NodeState& node, const Capacity& left, const Allocation& allocation);

// Whether something that the allocation takes is promised twice on its node, at some time in its interval.
bool Overdrawn(const NodeState& node, const Allocation& allocation);
// The same if everything on the node were to be there at once: whether a hold could not be used right now.
bool Crowded(const NodeState& node, const Allocation& allocation);

}  // namespace muster
