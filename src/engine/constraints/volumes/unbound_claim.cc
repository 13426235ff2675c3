#include "engine/constraints/volumes/unbound_claim.h"

#include <algorithm>
#include <iterator>

#include "engine/constraints/volumes/reach.h"

namespace muster {
namespace {

bool Covers(const AccessModes& offered, const AccessModes& wanted) {
  return (offered.read_write_once || !wanted.read_write_once) && (offered.read_only_many || !wanted.read_only_many) &&
         (offered.read_write_many || !wanted.read_write_many) &&
         (offered.read_write_once_pod || !wanted.read_write_once_pod);
}

bool IsSetAsideFor(const Volume& volume, const VolumeClaim& claim) {
  return volume.claim.ns == claim.ref.ns && volume.claim.name == claim.ref.name &&
         (volume.claim.uid.empty() || volume.claim.uid == claim.ref.uid);
}

}  // namespace

UnboundClaim::UnboundClaim(const NodeTable& nodes, const Storage& storage, const VolumeClaim& claim,
                           const StorageClass& storage_class)
    : storage_(&storage), claim_(&claim), class_(&storage_class), selected_node_(claim.selected_node) {
  if (const Storage::Promise* promise = storage.PromiseFor(claim); promise != nullptr && selected_node_.empty()) {
    promised_volume_ = storage.volumes.Find(promise->grant->volume.name);
    if (promise->grant->volume.empty()) {
      selected_node_ = nodes.name(promise->node);
      // Otherwise a gang that shares a new volume and needs several nodes could never start.
      if (claim.access.read_write_many || claim.access.read_only_many) shareable_from_ = nodes.Get(promise->node);
    }
  }
  if (promised_volume_ == nullptr && selected_node_.empty()) FindVolumes();

  const CsiDriver* driver = storage.drivers.Find(storage_class.provisioner);
  if (driver == nullptr || !driver->reports_capacity || claim.size == 0) return;
  roomy_nodes_.emplace();
  for (const auto& [path, capacity] : storage.capacities) {
    if (capacity.storage_class == claim.storage_class && capacity.largest_volume >= claim.size && capacity.nodes) {
      roomy_nodes_->push_back(&*capacity.nodes);
    }
  }
}

bool UnboundClaim::Suits(const Volume& volume) const {
  if (volume.size < claim_->size || volume.block != claim_->block || volume.terminating || !volume.problem.empty() ||
      volume.storage_class != claim_->storage_class)
    return false;
  if (!volume.claim.empty()) return IsSetAsideFor(volume, *claim_);
  return Covers(volume.access, claim_->access) && (!claim_->selector || claim_->selector->Matches(volume.labels)) &&
         !storage_->IsPromised(volume);
}

void UnboundClaim::FindVolumes() {
  const auto suits = [this](const Volume* volume) { return Suits(*volume); };
  std::ranges::copy_if(storage_->NamedFor(*claim_), std::back_inserter(volumes_), suits);
  // A volume that is set aside for the claim is the only one that it may have.
  takes_local_volumes_ = volumes_.empty();
  if (volumes_.empty()) std::ranges::copy_if(storage_->AvailableOn(""), std::back_inserter(volumes_), suits);
}

Obstacle UnboundClaim::Serve(const Node& node, std::vector<VolumeGrant>& grants) const {
  if (promised_volume_ != nullptr) {
    grants.push_back({.claim = claim_->ref, .volume = promised_volume_->ref});
    return Reaches(node, *promised_volume_) ? Obstacle::kNone : Obstacle::kVolumeOutOfReach;
  }
  if (!selected_node_.empty() && selected_node_ != node.ref.name) {
    if (shareable_from_ != nullptr && InSameZone(node, *shareable_from_)) return ProvisioningRefusal(node);
    return Obstacle::kVolumeProvisionedElsewhere;
  }
  const Volume* volume = SmallestVolume(node, grants);
  grants.push_back({.claim = claim_->ref, .volume = volume != nullptr ? volume->ref : ObjectRef{}});
  return volume != nullptr ? Obstacle::kNone : ProvisioningRefusal(node);
}

const Volume* UnboundClaim::SmallestVolume(const Node& node, const std::vector<VolumeGrant>& taken) const {
  const auto first_usable = [&](const auto& volumes) -> const Volume* {
    for (const Volume* volume : volumes) {
      if (Suits(*volume) && Reaches(node, *volume) && std::ranges::count(taken, volume->ref, &VolumeGrant::volume) == 0)
        return volume;
    }
    return nullptr;
  };
  const std::string_view host = node.labels.Find(kHostnameKey).value_or("");
  const Volume* local = takes_local_volumes_ && !host.empty() ? first_usable(storage_->AvailableOn(host)) : nullptr;
  const Volume* other = first_usable(volumes_);
  return other == nullptr || (local != nullptr && Storage::Smaller()(local, other)) ? local : other;
}

Obstacle UnboundClaim::ProvisioningRefusal(const Node& node) const {
  if (class_->provisioner.empty() || class_->provisioner == "kubernetes.io/no-provisioner") return Obstacle::kNoVolume;
  if (class_->allowed_topologies && !class_->allowed_topologies->Matches(node.ref.name, node.labels)) {
    return Obstacle::kOutsideStorageTopology;
  }
  const auto selects_node = [&](const LabelSelector* selector) { return selector->Matches(node.labels); };
  if (roomy_nodes_ && std::ranges::none_of(*roomy_nodes_, selects_node)) return Obstacle::kLacksStorage;
  return {};
}

}  // namespace muster
