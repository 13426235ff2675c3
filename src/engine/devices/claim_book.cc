#include "engine/devices/claim_book.h"

#include <fmt/format.h>

#include <string_view>

namespace muster {
namespace {

// A grant for a claim that has no name yet is a claim of its own.
std::string RecordKey(const ClaimGrant& grant) {
  return grant.claim.empty() ? fmt::to_string(fmt::ptr(&grant)) : grant.claim.Path();
}

}  // namespace

const AllocationResult* ClaimRecord::allocation() const {
  if (claim_ && claim_->allocation) return vacated() ? nullptr : &*claim_->allocation;
  for (const Granted& granted : grants_) {
    const std::string& uid = granted.grant->claim.uid;
    if (!claim_ || uid.empty() || uid == claim_->ref.uid) return &granted.grant->allocation;
  }
  return nullptr;
}

bool ClaimRecord::vacated() const {
  return claim_ && claim_->allocation && claim_->finalized && grants_.empty() && !departed_.empty() &&
         departed_.size() == claim_->reserved_for.size();
}

bool ClaimRecord::CanBeReservedFor(const std::string& pod_uid) const {
  if (!claim_ || claim_->reserved_for.size() + grants_.size() < kMaxClaimReservations) return true;
  std::set<std::string_view> users(claim_->reserved_for.begin(), claim_->reserved_for.end());
  for (const Granted& granted : grants_) users.insert(granted.pod->ref.uid);
  return users.contains(pod_uid) || users.size() < kMaxClaimReservations;
}

bool ClaimBook::Set(const ResourceClaim& claim) {
  ClaimRecord& record = records_[claim.ref.Path()];
  const ResourceClaim* old = record.claim();
  const bool same_claim = old != nullptr && old->ref == claim.ref && old->problem == claim.problem &&
                          old->controller_uid == claim.controller_uid && old->terminating == claim.terminating &&
                          old->reserved_for.size() <= claim.reserved_for.size();
  const bool as_granted =
      claim.allocation && record.allocation() != nullptr && *record.allocation() == *claim.allocation;
  const bool expected = same_claim && (old->allocation == claim.allocation || as_granted);
  Replace(record, claim);
  return !expected;
}

bool ClaimBook::Forget(const ObjectRef& claim) {
  const auto found = records_.find(claim.Path());
  if (found == records_.end()) return false;
  Replace(found->second, std::nullopt);
  if (found->second.grants_.empty()) records_.erase(found);
  return true;
}

void ClaimBook::Add(const Pod& pod, const Grants& grants, bool held) {
  if (!held) SetDeparted(pod, false);
  for (const ClaimGrant& grant : grants.claims) {
    ClaimRecord& record = records_[RecordKey(grant)];
    record.grants_.push_back({&grant, &pod});
    Recharge(record);
  }
}

void ClaimBook::Remove(const Pod& pod, const Grants& grants, bool held) {
  if (!held) SetDeparted(pod, true);
  for (const ClaimGrant& grant : grants.claims) {
    const auto found = records_.find(RecordKey(grant));
    ClaimRecord& record = found->second;
    std::erase(record.grants_, ClaimRecord::Granted{&grant, &pod});
    Recharge(record);
    if (!record.claim_ && record.grants_.empty()) records_.erase(found);
  }
}

const ClaimRecord* ClaimBook::Find(const std::string& path) const {
  const auto found = records_.find(path);
  return found == records_.end() ? nullptr : &found->second;
}

std::span<ClaimRecord* const> ClaimBook::ReservedFor(const std::string& pod_uid) const {
  const auto found = reserved_for_pod_.find(pod_uid);
  return found == reserved_for_pod_.end() ? std::span<ClaimRecord* const>() : found->second;
}

void ClaimBook::Replace(ClaimRecord& record, std::optional<ResourceClaim> claim) {
  if (record.claim_) {
    for (const std::string& uid : record.claim_->reserved_for) {
      std::erase(reserved_for_pod_[uid], &record);
      if (reserved_for_pod_[uid].empty()) reserved_for_pod_.erase(uid);
    }
  }
  record.claim_ = std::move(claim);
  std::set<std::string> still_departed;
  if (record.claim_) {
    for (const std::string& uid : record.claim_->reserved_for) {
      reserved_for_pod_[uid].push_back(&record);
      if (record.departed_.contains(uid)) still_departed.insert(uid);
    }
  }
  record.departed_ = std::move(still_departed);
  const std::vector<DeviceInventory::Use> before = record.uses_;
  Recharge(record);
  if (before == record.uses_) return;
  NoteNodes(before, /*freed=*/true);
  NoteNodes(record.uses_, /*freed=*/false);
}

void ClaimBook::NoteNodes(const std::vector<DeviceInventory::Use>& uses, bool freed) {
  for (const DeviceInventory::Use& use : uses) {
    const std::optional<NodeId> node = inventory_[use.device].node;
    if (node && (changed_nodes_.empty() || changed_nodes_.back() != std::pair(*node, freed)))
      changed_nodes_.emplace_back(*node, freed);
  }
}

void ClaimBook::SetDeparted(const Pod& pod, bool departed) {
  // A pod that was never bound can still be: what is reserved for it stays taken until the claim says otherwise.
  if (reserved_for_pod_.empty() || pod.node_name.empty()) return;
  const std::string& uid = pod.ref.uid;
  const auto found = reserved_for_pod_.find(uid);
  if (found == reserved_for_pod_.end()) return;
  for (ClaimRecord* record : found->second) {
    if (departed) {
      record->departed_.insert(uid);
    } else {
      record->departed_.erase(uid);
    }
    Recharge(*record);
  }
}

void ClaimBook::Recharge(ClaimRecord& record) {
  const std::vector<DeviceInventory::Use> before = std::exchange(record.uses_, {});
  const bool vacated = record.vacated();
  if (const AllocationResult* allocation = vacated ? &*record.claim_->allocation : record.allocation()) {
    for (const AllocatedDevice& device : allocation->devices) {
      if (device.admin_access) continue;
      record.uses_.push_back({inventory_.Intern(device.id), device.shared, device.consumed, vacated});
      inventory_.Take(record.uses_.back());
    }
  }
  for (const DeviceInventory::Use& use : before) inventory_.Release(use);
}

}  // namespace muster
