#pragma once

#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/devices/device_world.h"
#include "engine/devices/search.h"
#include "model/allocation.h"
#include "model/claims.h"
#include "model/demands.h"
#include "model/grants.h"
#include "model/pod.h"

namespace muster {

// Whether each node can serve all of one pod's claims. The Add functions return what makes that impossible anywhere.
class ClaimsCheck final : public NodeCheck {
 public:
  ClaimsCheck(DeviceWorld& world, const Pod& pod, const Shape& shape, GangGpusOn gang_gpus)
      : world_(world), pod_(pod), shape_(shape), gang_gpus_(std::move(gang_gpus)) {}

  std::string AddClaim(const ClaimUse& use);
  // Each request is named as a resource, and counts only on nodes where no device plugin advertises that.
  std::string AddExtendedResources(std::vector<DeviceRequest> requests);
  // To be asked once all is added.
  std::string SelectorProblem() const;

  Obstacle Refusal(NodeId node) const override;
  bool HasPreferences() const override;
  int Preference(NodeId node) const override;
  void Grant(NodeId node, Grants& grants) const override;

 private:
  struct Wanted {
    const ResourceClaim* claim;
    const AllocationResult* allocation;  // Null if it has no devices yet.
    const ClaimUse* use;                 // Null for the claim of its extended resources.
  };

  // A pod that is only expected has no UID.
  bool foreseen() const { return pod_.ref.uid.empty(); }
  std::string AddFromTemplate(const ClaimUse& use);
  const DeviceSearch::Result& Search(NodeId node) const;

  DeviceWorld& world_;
  const Pod& pod_;
  const Shape& shape_;
  const GangGpusOn gang_gpus_;
  std::vector<Wanted> claims_;
  std::deque<DeviceWant> wants_;
  ResourceClaim extended_;
  std::list<ResourceClaim> copies_;  // For claims that do not exist yet.
  // A node is asked about several times in a row.
  mutable std::vector<const DeviceWant*> wants_on_node_;
  mutable std::optional<NodeId> searched_;
  mutable DeviceSearch::Result found_;
};

// What the picks of a search take from a node's worth, in the units of a preferred term's weight.
inline int PreferenceOf(const DeviceSearch::Result& found) { return -100 * found.fallbacks - found.last_resorts; }

}  // namespace muster
