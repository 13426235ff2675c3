#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/work_meter.h"
#include "engine/nodes/node_table.h"
#include "model/allocation.h"
#include "model/claims.h"
#include "model/resources.h"

namespace muster {

enum class DeviceIndex : uint32_t {};

// A device that some slice publishes or some claim holds.
struct DeviceState {
  int owners = 0;  // Claims that hold all of it: more than one only while a hold waits for an eviction.
  int sharers = 0;
  int leavers = 0;        // Vacated claims that still list it. They take nothing, but a bind must wait for them.
  NamedAmounts consumed;  // By the sharers.
  std::vector<std::pair<size_t, Nanos>> counters;  // What it draws while in use, by the inventory's counter.

  const Device* spec = nullptr;  // Null unless published.
  std::shared_ptr<const ResourceSlice> slice;
  std::optional<NodeId> node;  // Set if only that node can use it.
  Nanos memory = 0;            // Its capacity of that name.
  uint64_t changed_at = 0;     // The inventory's version when `spec` last changed.

  bool in_use() const { return owners + sharers > 0; }
  bool claimed() const { return in_use() || leavers > 0; }
  const DeviceReach& reach() const { return spec->reach ? *spec->reach : slice->reach; }
  DeviceId Id() const { return {slice->driver, slice->pool, spec->name}; }
};

// Devices of one pool that the same nodes can use.
struct DeviceGroup {
  const DeviceReach* reach = nullptr;
  bool pool_complete = true;
  std::vector<DeviceIndex> devices;
};

// The devices that the current generation of each pool publishes, and how much of each is in use.
class DeviceInventory {
 public:
  // A claim's use of one device.
  struct Use {
    DeviceIndex device{};
    bool shared = false;
    NamedAmounts consumed;
    bool vacated = false;

    bool operator==(const Use&) const = default;
  };
  static constexpr int kUntouched = 1000;

  DeviceInventory(const NodeTable& nodes, WorkMeter& work) : nodes_(nodes), work_(work) {}

  // True if anything changed.
  bool Set(const ResourceSlice& slice);
  bool Forget(const std::string& slice_name);
  // Catches up with slices and nodes: O(devices) if either changed. Call it before reading.
  void Refresh();

  // Valid while the device is published or in use.
  DeviceIndex Intern(const DeviceId& id);
  void Take(const Use& use) { Count(use, 1); }
  void Release(const Use& use) { Count(use, -1); }

  // Whether the device, and the counters that it draws on, have room for `use`.
  bool Fits(const Use& use) const;
  // How often a shared device's capacity has room for `use`.
  int Copies(const Use& use) const;
  // The free part, up to kUntouched, of the fullest capacity or counter that the device has.
  int Room(DeviceIndex device) const;

  const DeviceState& operator[](DeviceIndex device) const { return devices_[Index(device)]; }
  size_t size() const { return devices_.size(); }
  // In order of driver, pool and slice.
  const std::vector<const DeviceGroup*>& GroupsOn(NodeId node) const { return groups_on_node_[Index(node)]; }
  // Whether its kubelet can use a device whose slice has `skipNodeOperations`.
  bool CanSkipOperations(NodeId node) const;
  // Changes when the published devices do, or the nodes that reach them.
  uint64_t version() const { return version_; }

 private:
  struct Counter {
    Nanos total = 0;
    Nanos drawn = 0;
  };
  using SlicePointer = std::shared_ptr<const ResourceSlice>;

  void Rebuild();
  void Publish(std::vector<SlicePointer> pool, std::vector<bool>& published);
  void PublishDevice(DeviceState& state, const SlicePointer& slice, const Device& device,
                     const std::map<std::string_view, size_t>& counters);
  void LinkToNodes();
  void Count(const Use& use, int change);

  const NodeTable& nodes_;
  WorkMeter& work_;
  std::map<std::string, SlicePointer> slices_;
  boost::unordered_flat_map<std::string, DeviceIndex> indexes_;
  std::vector<DeviceState> devices_;
  std::vector<DeviceIndex> unused_;
  std::vector<Counter> counters_;
  std::vector<DeviceGroup> groups_;
  std::vector<std::vector<const DeviceGroup*>> groups_on_node_;
  bool stale_ = false;
  uint64_t version_ = 1;
  uint64_t linked_layout_ = 0;
};

// 0 if the name is not listed.
Nanos AmountOf(const NamedAmounts& amounts, std::string_view name);

}  // namespace muster
