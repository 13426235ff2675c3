#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/devices/device_world.h"
#include "engine/devices/search.h"
#include "engine/devices/selections.h"
#include "model/allocation.h"
#include "model/claims.h"
#include "model/demands.h"
#include "model/pod.h"
#include "model/resources.h"

namespace muster {

// The specs of the claims that a pod has to itself and that have no devices yet. Pods made from one template share
// one set, and through it one shape, so what a node can do for them is worked out once.
struct ClaimSet {
  // What a node can do for pods with these claims.
  struct Fit {
    Obstacle refusal = Obstacle::kNone;
    int copies = 0;  // At most.
    int preference = 0;
    int scarcity = 0;
    int slack = 0;
  };

  std::vector<ResourceClaim> claims;

  // Derived, and valid for one ClaimSets::version.
  uint64_t version = 0;
  std::deque<DeviceWant> wants;
  std::vector<const DeviceWant*> want_list;
  bool node_local = false;  // Every selector runs, and matches only devices that belong to one node.
  bool constrained = false;
  int64_t least_milli = 0;
  int64_t most_milli = 0;
  boost::unordered_flat_map<size_t, Fit> by_fingerprint;
};

// Turns claims into a part of a pod's shape, and counts the GPUs among them.
class ClaimSets {
 public:
  explicit ClaimSets(DeviceWorld& world) : world_(world) {}

  // After a change to the published devices, their classes or their fitness.
  void Invalidate() { ++version_; }
  void NoteSizes(const ResourceSlice& slice);

  // `is_own` says whether no other pod uses a claim. Nothing if selectors are still being evaluated.
  std::optional<ClaimDemand> DemandOf(const Pod& pod, const std::function<bool(const ClaimUse&)>& is_own);
  // Thousandths of GPUs that the claim with this `namespace/name` has, or failing that the most that it could be given.
  int64_t MilliOf(const std::string& claim);

  // False if the work ran out first. The two below are right only after it has returned true.
  bool Prepare(ClaimSet& set);
  ClaimSet::Fit FitOn(ClaimSet& set, NodeId node, const Demands& demands);
  // At most how often the node could serve the set if all its devices were free.
  int CopiesIfEmpty(const ClaimSet& set, NodeId node) const;

 private:
  std::shared_ptr<ClaimSet> Intern(std::span<const ResourceClaim* const> claims);
  void CountGpus(ClaimSet& set) const;
  void AddAllocated(const AllocationResult& allocation, ClaimDemand& demand) const;
  int64_t MostOnOneNode(const Selection& selection) const;
  std::pair<int64_t, int64_t> ShareOf(const NamedAmounts& capacity) const;
  std::pair<int64_t, int64_t> ShareOf(const DeviceOption& option) const;

  DeviceWorld& world_;
  uint64_t version_ = 1;
  std::unordered_multimap<size_t, std::shared_ptr<ClaimSet>> sets_;
  size_t sweep_at_ = 0;
  std::map<std::string, std::set<Nanos>> sizes_;  // Every size seen of each capacity of a shareable GPU.
};

}  // namespace muster
