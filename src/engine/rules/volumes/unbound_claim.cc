#include "engine/rules/volumes/unbound_claim.h"

#include <algorithm>
#include <tuple>

#include "engine/rules/volumes/reach.h"

namespace muster {
namespace {

constexpr std::string_view kHostnameKey = "kubernetes.io/hostname";
constexpr std::string_view kNoVolume = "have no volume for a claim";

bool Covers(const AccessModes& offered, const AccessModes& wanted) {
  return (offered.read_write_once || !wanted.read_write_once) && (offered.read_only_many || !wanted.read_only_many) &&
         (offered.read_write_many || !wanted.read_write_many) &&
         (offered.read_write_once_pod || !wanted.read_write_once_pod);
}

bool IsSetAsideFor(const Volume& volume, const VolumeClaim& claim) {
  return volume.claim.ns == claim.ref.ns && volume.claim.name == claim.ref.name &&
         (volume.claim.uid.empty() || volume.claim.uid == claim.ref.uid);
}

bool SmallerVolume(const Volume* a, const Volume* b) {
  return std::tie(a->size, a->ref.name) < std::tie(b->size, b->ref.name);
}

// Empty unless the volume's affinity allows just one host name.
std::string_view OnlyHost(const Volume& volume) {
  if (!volume.node_affinity || volume.node_affinity->terms.size() != 1) return {};
  for (const Requirement& r : volume.node_affinity->terms[0].labels) {
    if (r.key == kHostnameKey && r.op == Requirement::Op::kIn && r.values.size() == 1) return r.values[0];
  }
  return {};
}

}  // namespace

UnboundClaim::UnboundClaim(const NodeTable& nodes, const Storage& storage, const VolumeClaim& claim,
                           const StorageClass& storage_class)
    : claim_(&claim), class_(&storage_class), selected_node_(claim.selected_node) {
  if (const Storage::Promise* promise = storage.PromiseFor(claim); promise != nullptr && selected_node_.empty()) {
    promised_volume_ = storage.volumes.Find(promise->grant->volume.name);
    if (promise->grant->volume.empty()) {
      selected_node_ = nodes.name(promise->node);
      // Otherwise a gang that shares a new volume and needs several nodes could never start.
      if (claim.access.read_write_many || claim.access.read_only_many) shareable_from_ = nodes.Get(promise->node);
    }
  }
  if (promised_volume_ == nullptr && selected_node_.empty()) FindVolumes(storage);

  const CsiDriver* driver = storage.drivers.Find(storage_class.provisioner);
  if (driver == nullptr || !driver->reports_capacity || claim.size == 0) return;
  roomy_nodes_.emplace();
  for (const auto& [path, capacity] : storage.capacities) {
    if (capacity.storage_class == claim.storage_class && capacity.largest_volume >= claim.size && capacity.nodes) {
      roomy_nodes_->push_back(&*capacity.nodes);
    }
  }
}

void UnboundClaim::FindVolumes(const Storage& storage) {
  std::vector<const Volume*> found;
  for (const auto& [name, volume] : storage.volumes) {
    if (volume.size < claim_->size || volume.block != claim_->block || volume.terminating || !volume.problem.empty() ||
        volume.storage_class != claim_->storage_class) {
      continue;
    }
    if (IsSetAsideFor(volume, *claim_)) {
      found = {&volume};
      break;
    }
    if (volume.claim.empty() && volume.available && Covers(volume.access, claim_->access) &&
        (!claim_->selector || claim_->selector->Matches(volume.labels)) && !storage.IsPromised(volume)) {
      found.push_back(&volume);
    }
  }
  std::ranges::sort(found, SmallerVolume);
  for (const Volume* volume : found) {
    const std::string_view host = OnlyHost(*volume);
    (host.empty() ? volumes_ : local_volumes_[host]).push_back(volume);
  }
}

std::string_view UnboundClaim::Serve(const Node& node, std::vector<VolumeGrant>& grants) const {
  if (promised_volume_ != nullptr) {
    grants.push_back({.claim = claim_->ref, .volume = promised_volume_->ref});
    return Reaches(node, *promised_volume_) ? "" : "cannot reach a volume";
  }
  if (!selected_node_.empty() && selected_node_ != node.ref.name) {
    if (shareable_from_ != nullptr && InSameZone(node, *shareable_from_)) return ProvisioningRefusal(node);
    return "are not where a volume is being provisioned";
  }
  const Volume* volume = SmallestVolume(node, grants);
  grants.push_back({.claim = claim_->ref, .volume = volume != nullptr ? volume->ref : ObjectRef{}});
  return volume != nullptr ? "" : ProvisioningRefusal(node);
}

const Volume* UnboundClaim::SmallestVolume(const Node& node, const std::vector<VolumeGrant>& taken) const {
  const auto first_usable = [&](const std::vector<const Volume*>& volumes) -> const Volume* {
    for (const Volume* volume : volumes) {
      if (Reaches(node, *volume) && std::ranges::count(taken, volume->ref, &VolumeGrant::volume) == 0) return volume;
    }
    return nullptr;
  };
  const auto on_host = local_volumes_.find(node.labels.Find(kHostnameKey).value_or(""));
  const Volume* local = on_host == local_volumes_.end() ? nullptr : first_usable(on_host->second);
  const Volume* other = first_usable(volumes_);
  return other == nullptr || (local != nullptr && SmallerVolume(local, other)) ? local : other;
}

std::string_view UnboundClaim::ProvisioningRefusal(const Node& node) const {
  if (class_->provisioner.empty() || class_->provisioner == "kubernetes.io/no-provisioner") return kNoVolume;
  if (class_->allowed_topologies && !class_->allowed_topologies->Matches(node.ref.name, node.labels)) {
    return "are outside a storage class's allowed topologies";
  }
  const auto selects_node = [&](const LabelSelector* selector) { return selector->Matches(node.labels); };
  if (roomy_nodes_ && std::ranges::none_of(*roomy_nodes_, selects_node)) return "lack storage capacity";
  return {};
}

}  // namespace muster
