#include "scheduler/claims/claim_view.h"

#include <algorithm>

namespace muster {
namespace {

Nanos ConsumedOf(const AllocatedDevice& share, const std::string& capacity) {
  const auto found = std::ranges::find(share.consumed, capacity, &NamedAmounts::value_type::first);
  return found == share.consumed.end() ? 0 : found->second;
}

}  // namespace

void ClaimView::Set(const Object& object) {
  if (const auto* pod = std::get_if<Pod>(&object)) return SetPod(*pod);
  if (const auto* slice = std::get_if<ResourceSlice>(&object)) {
    shareable_slices_.erase(slice->ref.name);
    if (std::ranges::any_of(slice->devices, &Device::shareable)) shareable_slices_[slice->ref.name] = *slice;
  }
  const auto* claim = std::get_if<ResourceClaim>(&object);
  if (claim == nullptr) return;
  ForgetClaim(claim->ref);
  ResourceClaim& kept = claims_[claim->ref.Path()];
  kept = {.ref = claim->ref,
          .controller_uid = claim->controller_uid,
          .pod_group = claim->pod_group,
          .finalized = claim->finalized,
          .for_extended_resources = claim->for_extended_resources,
          .allocation = claim->allocation,
          .reserved_for = claim->reserved_for};
  if (kept.allocation) {
    for (const AllocatedDevice& device : kept.allocation->devices) {
      std::vector<const ResourceClaim*>& holders = holders_[device.id.Key()];
      if (holders.empty() || holders.back() != &kept) holders.push_back(&kept);
    }
  }
  if (on_change) on_change(claim->ref);
}

void ClaimView::Remove(const Object& object) {
  const ObjectRef& ref = RefOf(object);
  if (std::holds_alternative<Pod>(object)) ForgetPod(ref.uid);
  if (std::holds_alternative<ResourceSlice>(object)) shareable_slices_.erase(ref.name);
  if (!std::holds_alternative<ResourceClaim>(object)) return;
  ForgetClaim(ref);
  if (on_change) on_change(ref);
}

void ClaimView::SetPod(const Pod& pod) {
  ForgetPod(pod.ref.uid);
  if (!pod.node_name.empty() || pod.finished()) return;
  const bool ours = std::ranges::count(scheduler_names_, pod.scheduler_name) > 0;
  const bool has_claims = pod.relations && !pod.relations->device_claims.empty();
  const WaitingPod& added =
      waiting_[pod.ref.uid] = {pod.ref.name, pod.membership, pod.scheduler_name, has_claims, ours};
  if (added.rival()) ++rival_pods_;
}

void ClaimView::SetSchedulerNames(std::vector<std::string> names) {
  scheduler_names_ = std::move(names);
  rival_pods_ = 0;
  for (auto& [uid, pod] : waiting_) {
    pod.ours = std::ranges::count(scheduler_names_, pod.scheduler_name) > 0;
    if (pod.rival()) ++rival_pods_;
  }
}

void ClaimView::ForgetPod(const std::string& uid) {
  const auto found = waiting_.find(uid);
  if (found == waiting_.end()) return;
  if (found->second.rival()) --rival_pods_;
  waiting_.erase(found);
}

void ClaimView::ForgetClaim(const ObjectRef& claim) {
  const ResourceClaim* known = Find(claim);
  if (known != nullptr && known->allocation) {
    for (const AllocatedDevice& device : known->allocation->devices) {
      const std::string key = device.id.Key();
      std::erase(holders_[key], known);
      if (holders_[key].empty()) holders_.erase(key);
    }
  }
  claims_.erase(claim.Path());
}

const ResourceClaim* ClaimView::Find(const ObjectRef& claim) const {
  const auto found = claims_.find(claim.Path());
  return found == claims_.end() ? nullptr : &found->second;
}

std::pair<const ResourceClaim*, const DeviceId*> ClaimView::FindRival(const ObjectRef& claim,
                                                                      const AllocationResult& allocation) const {
  const ResourceClaim* self = Find(claim);
  const std::vector<const ResourceClaim*> holders = Holders(allocation);
  for (const AllocatedDevice& ours : allocation.devices) {
    if (ours.admin_access) continue;
    std::vector<const AllocatedDevice*> shares;
    for (const ResourceClaim* other : holders) {
      for (const AllocatedDevice& theirs : other->allocation->devices) {
        if (other == self || theirs.id != ours.id || theirs.admin_access) continue;
        shares.push_back(&theirs);
        if (!ours.shared || !theirs.shared) return {other, &ours.id};
      }
    }
    if (shares.empty() || !Overdrawn(ours, shares)) continue;
    return {*std::find_if(holders.rbegin(), holders.rend(), [&](const auto* other) { return other != self; }),
            &ours.id};
  }
  return {};
}

bool ClaimView::Overdrawn(const AllocatedDevice& share, const std::vector<const AllocatedDevice*>& others) const {
  for (const auto& [name, slice] : shareable_slices_) {
    if (slice.pool != share.id.pool || slice.driver != share.id.driver) continue;
    const auto device = std::ranges::find(slice.devices, share.id.name, &Device::name);
    if (device == slice.devices.end()) continue;
    return std::ranges::any_of(device->capacity, [&](const DeviceCapacity& capacity) {
      Nanos used = ConsumedOf(share, capacity.name);
      for (const AllocatedDevice* other : others) used += ConsumedOf(*other, capacity.name);
      return used > capacity.total;
    });
  }
  return false;
}

std::vector<const ResourceClaim*> ClaimView::Holders(const AllocationResult& allocation) const {
  std::vector<const ResourceClaim*> all;
  for (const AllocatedDevice& device : allocation.devices) {
    const auto found = holders_.find(device.id.Key());
    if (found == holders_.end()) continue;
    for (const ResourceClaim* holder : found->second) {
      if (std::ranges::count(all, holder) == 0) all.push_back(holder);
    }
  }
  return all;
}

std::string ClaimView::GangOf(const ObjectRef& pod) const {
  const auto found = waiting_.find(pod.uid);
  const Membership* membership = found == waiting_.end() ? nullptr : found->second.membership.get();
  return membership == nullptr ? pod.Key() : membership->group.Key() + '/' + membership->instance;
}

std::vector<std::pair<ObjectRef, ObjectRef>> ClaimView::ClaimsOfWaitingPods() const {
  std::vector<std::pair<ObjectRef, ObjectRef>> pairs;
  for (const auto& [path, claim] : claims_) {
    for (const std::string& uid :
         claim.for_extended_resources ? std::vector{claim.controller_uid} : claim.reserved_for) {
      const auto pod = waiting_.find(uid);
      if (pod == waiting_.end() || !pod->second.ours) continue;
      pairs.emplace_back(claim.ref, ObjectRef{"Pod", claim.ref.ns, pod->second.name, uid});
    }
  }
  return pairs;
}

}  // namespace muster
