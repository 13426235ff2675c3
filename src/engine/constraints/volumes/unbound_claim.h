#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/base/obstacle.h"
#include "engine/constraints/volumes/storage.h"
#include "engine/nodes/node_table.h"
#include "model/grants.h"
#include "model/labels.h"
#include "model/node.h"
#include "model/storage.h"

namespace muster {

// The ways to serve a claim that waits for its first consumer. Valid as long as a NodeCheck.
class UnboundClaim {
 public:
  UnboundClaim(const NodeTable& nodes, const Storage& storage, const VolumeClaim& claim,
               const StorageClass& storage_class);

  // Appends the claim's grant, if it needs one, avoiding the volumes already in `grants`. Returns a refusal if the node
  // cannot serve the claim.
  Obstacle Serve(const Node& node, std::vector<VolumeGrant>& grants) const;

  int64_t size() const { return claim_->size; }

 private:
  bool Suits(const Volume& volume) const;
  void FindVolumes();
  const Volume* SmallestVolume(const Node& node, const std::vector<VolumeGrant>& taken) const;
  Obstacle ProvisioningRefusal(const Node& node) const;

  const Storage* storage_;

  const VolumeClaim* claim_;
  const StorageClass* class_;
  const Volume* promised_volume_ = nullptr;  // Granted to another pod that has this claim.
  std::string_view selected_node_;           // Where it is being provisioned, or is about to be.
  const Node* shareable_from_ = nullptr;     // That node, if pods elsewhere may count on the volume too.
  // Candidates, smallest first. Local volumes are looked up for each node instead.
  std::vector<const Volume*> volumes_;
  bool takes_local_volumes_ = false;
  // The nodes with room for it, if the provisioner reports capacity.
  std::optional<std::vector<const LabelSelector*>> roomy_nodes_;
};

}  // namespace muster
