#pragma once

#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "engine/rules/catalog.h"
#include "engine/rules/devices/claim_book.h"
#include "engine/rules/devices/search.h"
#include "engine/rules/rule.h"

namespace muster {

// All that is known of devices and claims.
struct DeviceWorld {
  explicit DeviceWorld(const NodeTable& node_table) : nodes(node_table) {}

  const NodeTable& nodes;
  Catalog<DeviceClass> classes;
  Catalog<ClaimTemplate> templates;
  DeviceInventory inventory{nodes};
  Selections selections{inventory};
  ClaimBook claims{inventory};
  DeviceFitness fitness;
};

// Whether each node can serve all of one pod's claims. The Add functions return what makes that impossible anywhere.
class ClaimsCheck final : public NodeCheck {
 public:
  ClaimsCheck(DeviceWorld& world, const Pod& pod) : world_(world), pod_(pod), search_(world.inventory, world.fitness) {}

  std::string AddClaim(const ClaimUse& use);
  // Each request is named as a resource, and counts only on nodes where no device plugin advertises that.
  std::string AddExtendedResources(std::vector<DeviceRequest> requests);
  // To be asked once all is added.
  std::string SelectorProblem() const;

  void SetNeeds(const std::vector<std::string>& traits) override;
  std::string_view Refusal(NodeId node) const override;
  int Preference(NodeId node) const override;
  int Room(NodeId node) const override { return Search(node).copies; }
  int Slack(NodeId node) const override { return Search(node).slack; }
  void Grant(NodeId node, Grants& grants) const override;

 private:
  struct Wanted {
    const ResourceClaim* claim;
    const Allocation* allocation;  // Null if it has no devices yet.
    std::string title;             // For messages.
  };

  // A pod that is only expected has no UID.
  bool foreseen() const { return pod_.ref.uid.empty(); }
  std::string AddFromTemplate(const std::string& name);
  std::string AddWants(const ResourceClaim& claim, bool per_pod = true);
  bool NeedsNvlinkAmong(const GpuNode* gpus) const;
  const DeviceSearch::Result& Search(NodeId node) const;

  DeviceWorld& world_;
  const Pod& pod_;
  bool needs_nvlink_ = false;
  std::vector<Wanted> claims_;
  std::deque<DeviceWant> wants_;
  std::deque<ResourceClaim> foreseen_claims_;
  ResourceClaim extended_;
  std::list<ResourceClaim> copies_;  // For ClaimUse::anew.

  // A node is asked about several times in a row.
  mutable DeviceSearch search_;
  mutable std::vector<const DeviceWant*> wants_on_node_;
  mutable std::optional<NodeId> searched_;
  mutable const DeviceSearch::Result* found_ = nullptr;
};

}  // namespace muster
