#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/devices/inventory.h"
#include "model/allocation.h"
#include "model/claims.h"
#include "model/grants.h"
#include "model/object_ref.h"
#include "model/pod.h"

namespace muster {

// What is known of one ResourceClaim's name.
class ClaimRecord {
 public:
  // Null while no such object exists.
  const ResourceClaim* claim() const { return claim_ ? &*claim_ : nullptr; }
  // The devices that it has, or that a placed pod was granted for it. Null if there are none.
  const AllocationResult* allocation() const;
  // It still lists devices, but every pod that it is reserved for has left its node. They count as free: that is how
  // a txn sees what an eviction gains, and after a real one the controller manager is about to clear them.
  bool vacated() const;
  bool CanBeReservedFor(const std::string& pod_uid) const;

 private:
  friend class ClaimBook;
  struct Granted {
    const ClaimGrant* grant;
    const Pod* pod;

    bool operator==(const Granted&) const = default;
  };

  std::optional<ResourceClaim> claim_;
  std::vector<Granted> grants_;
  std::set<std::string> departed_;  // Of the claim's `reserved_for`.
  std::vector<DeviceInventory::Use> uses_;
};

// Keeps the inventory charged with the devices of every claim, once, however many pods share it.
class ClaimBook {
 public:
  explicit ClaimBook(DeviceInventory& inventory) : inventory_(inventory) {}

  // False if the change can help no waiting pod, as when it records what was granted.
  bool Set(const ResourceClaim& claim);
  bool Forget(const ObjectRef& claim);
  // A pod, or a hold for one, comes to a node or leaves it. `grants` must stay where it is in between.
  void Add(const Pod& pod, const Grants& grants, bool held);
  void Remove(const Pod& pod, const Grants& grants, bool held);
  // The nodes on which Set and Forget took devices (false) or freed them (true) since this was last asked.
  [[nodiscard]] std::vector<std::pair<NodeId, bool>> TakeChangedNodes() { return std::exchange(changed_nodes_, {}); }

  // By `namespace/name`. Null if unknown.
  const ClaimRecord* Find(const std::string& path) const;
  // What the API server last showed as allocated to the claim, or null.
  const AllocationResult* StoredAllocation(const ObjectRef& claim) const {
    const ClaimRecord* record = Find(claim.Path());
    return record && record->claim() && record->claim()->allocation ? &*record->claim()->allocation : nullptr;
  }
  std::span<ClaimRecord* const> ReservedFor(const std::string& pod_uid) const;

 private:
  void Replace(ClaimRecord& record, std::optional<ResourceClaim> claim);
  void SetDeparted(const Pod& pod, bool departed);
  void Recharge(ClaimRecord& record);

  void NoteNodes(const std::vector<DeviceInventory::Use>& uses, bool freed);

  DeviceInventory& inventory_;
  std::vector<std::pair<NodeId, bool>> changed_nodes_;
  std::unordered_map<std::string, ClaimRecord> records_;
  boost::unordered_flat_map<std::string, std::vector<ClaimRecord*>> reserved_for_pod_;  // By UID.
};

}  // namespace muster
