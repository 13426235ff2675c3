#include "engine/constraints/volumes/volume_binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "engine/base/catalog.h"
#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/constraints/volumes/reach.h"
#include "engine/constraints/volumes/unbound_claim.h"

namespace muster {
namespace {

class VolumeBindingCheck final : public NodeCheck {
 public:
  VolumeBindingCheck(const NodeTable& nodes, const Storage& storage) : nodes_(nodes), storage_(storage) {}

  // Returns what is wrong with the claim, to follow its name, or nothing.
  std::string AddClaim(const Pod& pod, const ClaimUse& use) {
    const VolumeClaim* claim = storage_.claims.Find(PathOf(pod, use));
    if (claim == nullptr) return use.generated ? "has not been created yet" : "does not exist";
    if (!claim->problem.empty()) return "is malformed: " + claim->problem;
    if (claim->lost) return fmt::format("has lost its volume {}", claim->volume_name);
    if (claim->terminating) return "is being deleted";
    if (use.generated && claim->controller_uid != pod.ref.uid) return "was not created for this pod";
    if (claim->access.read_write_once_pod && storage_.InUse(*claim)) exclusive_claim_in_use_ = true;
    return claim->volume_name.empty() ? AddUnbound(*claim) : AddBound(*claim);
  }

  Obstacle Refusal(NodeId id) const override {
    if (exclusive_claim_in_use_) return Obstacle::kVolumeInExclusiveUse;
    const Node& node = *nodes_.Get(id);
    for (const Volume* volume : bound_) {
      if (!Reaches(node, *volume)) return Obstacle::kVolumeOutOfReach;
      if (!InZoneOf(node, *volume)) return Obstacle::kVolumeInOtherZone;
    }
    std::vector<VolumeGrant> grants;
    return ServeUnbound(node, grants);
  }

  void Grant(NodeId id, Grants& grants) const override { ServeUnbound(*nodes_.Get(id), grants.volumes); }

 private:
  std::string AddBound(const VolumeClaim& claim) {
    if (!claim.bind_completed) return fmt::format("is not yet bound to its volume {}", claim.volume_name);
    const Volume* volume = storage_.volumes.Find(claim.volume_name);
    if (volume == nullptr) return fmt::format("is bound to volume {}, which does not exist", claim.volume_name);
    if (!volume->problem.empty())
      return fmt::format("has a malformed volume {}: {}", claim.volume_name, volume->problem);
    bound_.push_back(volume);
    return {};
  }

  std::string AddUnbound(const VolumeClaim& claim) {
    const StorageClass* storage_class = storage_.classes.Find(claim.storage_class);
    if (storage_class == nullptr && !claim.storage_class.empty()) {
      return fmt::format("is not bound, and its storage class {} does not exist", claim.storage_class);
    }
    if (storage_class == nullptr || !storage_class->waits_for_consumer) return "is not bound yet";
    // Smaller claims choose first, as in kube-scheduler.
    unbound_.emplace(std::ranges::upper_bound(unbound_, claim.size, {}, &UnboundClaim::size), nodes_, storage_, claim,
                     *storage_class);
    return {};
  }

  Obstacle ServeUnbound(const Node& node, std::vector<VolumeGrant>& grants) const {
    for (const UnboundClaim& claim : unbound_) {
      if (const Obstacle refusal = claim.Serve(node, grants); refusal != Obstacle::kNone) return refusal;
    }
    return {};
  }

  const NodeTable& nodes_;
  const Storage& storage_;
  bool exclusive_claim_in_use_ = false;  // Not a Problem, since an eviction can end it.
  std::vector<const Volume*> bound_;
  std::vector<UnboundClaim> unbound_;
};

class VolumeBindingConstraint final : public Constraint {
 public:
  VolumeBindingConstraint(const NodeTable& nodes, const Storage& storage) : nodes_(nodes), storage_(storage) {}

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    if (!Storage::HasClaims(pod)) return nullptr;
    auto check = std::make_unique<VolumeBindingCheck>(nodes_, storage_);
    const std::vector<ClaimUse>& uses = pod.relations->volume_claims;
    for (const ClaimUse& use : uses) {
      if (&*std::ranges::find(uses, use.name, &ClaimUse::name) != &use) continue;
      const std::string problem = check->AddClaim(pod, use);
      if (!problem.empty()) return std::make_unique<ProblemCheck>(fmt::format("volume claim {} {}", use.name, problem));
    }
    return check;
  }

 private:
  const NodeTable& nodes_;
  const Storage& storage_;
};

}  // namespace

std::unique_ptr<Constraint> MakeVolumeBindingConstraint(const NodeTable& nodes, const Storage& storage) {
  return std::make_unique<VolumeBindingConstraint>(nodes, storage);
}

}  // namespace muster
