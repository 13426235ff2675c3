#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/node_check.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/devices/claim_book.h"
#include "engine/devices/claim_sets.h"
#include "engine/devices/device_world.h"
#include "engine/devices/inventory.h"
#include "engine/devices/link_choice.h"
#include "engine/nodes/gpu_offers.h"
#include "engine/nodes/node_table.h"
#include "model/allocation.h"
#include "model/claims.h"
#include "model/demands.h"
#include "model/grants.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/resources.h"

namespace muster {

// What DRA drivers publish for one node.
struct DeviceSupply {
  Resources extended;  // Devices that stand in for an extended resource.
  int64_t gpus = 0;    // Of Device::Kind::kGpu.
  bool any_gpus = false;
  std::vector<GpuKind> kinds;  // Of those `gpus`, each once.

  bool operator==(const DeviceSupply&) const = default;
};

// Dynamic resource allocation: the devices that drivers publish, and the claims that have or want them. It also serves
// a pod's extended resources, on nodes where a device class backs them. The ledger owns it and keeps it in step.
class Devices {
 public:
  Devices(const NodeTable& nodes, WorkMeter& work) : world_(nodes, work) {}

  // Each is true if that could change where some pod can go.
  bool Set(const Object& object);
  bool Forget(const Object& object);
  // Catches up with slices, classes and nodes. If any has changed, returns every node's supply, at O(devices).
  std::optional<std::vector<DeviceSupply>> Refresh();
  // Changes when a ClaimSet::Fit can on a node that has not changed itself.
  uint64_t version() const { return version_ + world_.selections.demand_version(); }

  // Null, and quickly, for a pod that needs no DRA device.
  std::unique_ptr<NodeCheck> Check(const Pod& pod, const Shape& shape, const GangGpusOn& gang_gpus);

  ClaimBook& claims() { return world_.claims; }
  const ClaimBook& claims() const { return world_.claims; }
  ClaimSets& claim_sets() { return claim_sets_; }
  const ResourceClaim* SpecOf(const Pod& pod, const ClaimUse& use) const { return world_.SpecOf(pod, use); }
  // Of a bound pod.
  void AddGpuUuids(const Pod& pod, std::vector<std::string>& uuids);
  // Valid until any object changes.
  std::vector<const DeviceState*> On(NodeId node) const;
  bool Uses(const Pod& pod, const Grants& grants, const DeviceId& device) const;

 private:
  void ClassesChanged();
  std::vector<DeviceRequest> ExtendedRequests(const Pod& pod);

  DeviceWorld world_;
  ClaimSets claim_sets_{world_};
  std::map<std::string, const DeviceClass*> class_of_resource_;
  bool stale_ = false;
  bool in_use_ = false;  // Some DRA object has been seen.
  uint64_t refreshed_inventory_ = 0;
  uint64_t version_ = 0;
};

}  // namespace muster
