#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/ledger/node_table.h"
#include "engine/rules/volumes/storage.h"

namespace muster {

// The ways to serve a claim that waits for its first consumer. Costs O(volumes) to make; valid as long as a NodeCheck.
class UnboundClaim {
 public:
  UnboundClaim(const NodeTable& nodes, const Storage& storage, const VolumeClaim& claim,
               const StorageClass& storage_class);

  // Appends the claim's grant, if it needs one, avoiding the volumes already in `grants`. Returns a refusal if the node
  // cannot serve the claim.
  std::string_view Serve(const Node& node, std::vector<VolumeGrant>& grants) const;

  int64_t size() const { return claim_->size; }

 private:
  void FindVolumes(const Storage& storage);
  const Volume* SmallestVolume(const Node& node, const std::vector<VolumeGrant>& taken) const;
  std::string_view ProvisioningRefusal(const Node& node) const;

  const VolumeClaim* claim_;
  const StorageClass* class_;
  const Volume* promised_volume_ = nullptr;  // Granted to another pod that has this claim.
  std::string_view selected_node_;           // Where it is being provisioned, or is about to be.
  const Node* shareable_from_ = nullptr;     // That node, if pods elsewhere may count on the volume too.
  // Candidates, smallest first. Local volumes are filed by host name, so that a node looks only at its own.
  std::vector<const Volume*> volumes_;
  boost::unordered_flat_map<std::string_view, std::vector<const Volume*>> local_volumes_;
  // The nodes with room for it, if the provisioner reports capacity.
  std::optional<std::vector<const LabelSelector*>> roomy_nodes_;
};

}  // namespace muster
