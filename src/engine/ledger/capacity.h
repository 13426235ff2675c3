#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/ledger/shape.h"
#include "engine/rules/rule.h"

namespace muster {

struct Hold;
struct Member;

// Anything that takes capacity: a pod on its node, a bind in flight, a trial placement or one place of a hold.
struct Entry : Occupant {
  ShapeRef shape;
  Member* member = nullptr;  // Set for a real pod's own entry.
  Hold* hold = nullptr;      // Set for a place of a hold.
  bool charged = false;
};

// A GPU that Muster hands out itself, on the direct route.
struct DirectGpu {
  int64_t memory = 0;
  GpuModelId model{};
  std::string model_words;
  bool usable = true;
  bool suspect = false;
};

// What is left of a node on some reckoning. Amounts fall below 0 where more is promised than the node has.
struct Capacity {
  Amounts amounts;
  boost::container::small_vector<int, 8> gpu_milli;  // By device.
  // By device, the sum of the grants' dust, so that three thirds of a GPU's memory fit and no more. Empty while none.
  std::vector<int64_t> gpu_dust;

  int64_t DustOn(size_t device) const { return device < gpu_dust.size() ? gpu_dust[device] : 0; }
  // Gives the entry's amounts back (+1) or takes them (-1).
  void Apply(const Entry& entry, int sign);
};

struct NodeState {
  Capacity free;    // Less every entry.
  Capacity unheld;  // Less every entry but those of holds.
  Capacity empty;   // Allocatable.
  std::vector<DirectGpu> devices;
  std::unique_ptr<const GpuNode> inventory;
  Resources supplied;           // By rules: devices that stand in for an extended resource.
  std::vector<Entry*> entries;  // In no particular order.
  int held_entries = 0;
  bool has_devices = false;  // GPUs on any route.
  bool has_suspect_gpu = false;
  bool plain_devices = true;  // All are usable, sound and of one size, so that most choices need not read them.
  bool has_nvlinks = false;
  bool bad_gpu_exposed = false;  // Its kubelet could hand out a GPU that is out of use.
  uint32_t spec_version = 0;     // Changes with anything but the entries.
  uint64_t last_change = 0;      // The ledger's version when anything last changed.

  bool Usable(size_t device) const { return plain_devices || devices[device].usable; }
  // GPUs on the direct route and the device plugin's together, in thousandths.
  int64_t GpuMilli(const Capacity& capacity) const;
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

// Whether something that the entry takes is promised twice on its node.
bool Overdrawn(const NodeState& node, const Entry& entry);

}  // namespace muster
