#include "engine/constraints/volumes/storage.h"

#include <variant>

#include "engine/constraints/volumes/reach.h"

namespace muster {
namespace {

void CountDown(boost::unordered_flat_map<std::string, int>& counts, const std::string& key) {
  if (--counts[key] == 0) counts.erase(key);
}

template <typename Key, typename Item>
void Unlist(boost::unordered_flat_map<Key, std::vector<Item>>& lists, const Key& key, const Item& item) {
  std::erase(lists[key], item);
  if (lists[key].empty()) lists.erase(key);
}

}  // namespace

bool Storage::Set(const Object& object) {
  File(object, /*listed=*/false);
  const bool ours = claims.Set(object) || volumes.Set(object) || classes.Set(object) || attach_limits.Set(object) ||
                    drivers.Set(object) || capacities.Set(object);
  File(object, /*listed=*/true);
  return ours;
}

// Adds the stored volume of the object's name to its index, or takes it out.
void Storage::File(const Object& object, bool listed) {
  const Volume* volume = std::holds_alternative<Volume>(object) ? volumes.Find(RefOf(object).Path()) : nullptr;
  if (!volume || (volume->claim.empty() && !volume->available)) return;
  VolumeIndex& index = volume->claim.empty() ? available_ : named_;
  const auto at =
      index.try_emplace(volume->claim.empty() ? std::string(OnlyHost(*volume)) : volume->claim.Path()).first;
  if (listed) {
    at->second.insert(volume);
  } else if (at->second.erase(volume); at->second.empty()) {
    index.erase(at);
  }
}

const Storage::Volumes& Storage::Listed(const VolumeIndex& index, const std::string& key) {
  static const Volumes kNone;
  const auto found = index.find(key);
  return found == index.end() ? kNone : found->second;
}

bool Storage::Forget(const Object& object) {
  File(object, /*listed=*/false);
  return claims.Forget(object) || volumes.Forget(object) || classes.Forget(object) || attach_limits.Forget(object) ||
         drivers.Forget(object) || capacities.Forget(object);
}

void Storage::Add(const Allocation& allocation) {
  if (!HasClaims(*allocation.pod)) return;
  users_on_node_[allocation.node].push_back(&allocation);
  for (const ClaimUse& use : allocation.pod->relations->volume_claims) ++users_of_claim_[PathOf(*allocation.pod, use)];
  for (const VolumeGrant& grant : allocation.grants.volumes) {
    promises_[grant.claim.Path()].push_back({&grant, allocation.node});
    if (!grant.volume.empty()) ++promised_volumes_[grant.volume.name];
  }
}

void Storage::Remove(const Allocation& allocation) {
  if (!HasClaims(*allocation.pod)) return;
  Unlist(users_on_node_, allocation.node, &allocation);
  for (const ClaimUse& use : allocation.pod->relations->volume_claims) {
    CountDown(users_of_claim_, PathOf(*allocation.pod, use));
  }
  for (const VolumeGrant& grant : allocation.grants.volumes) {
    Unlist(promises_, grant.claim.Path(), Promise{&grant, allocation.node});
    if (!grant.volume.empty()) CountDown(promised_volumes_, grant.volume.name);
  }
}

const Storage::Promise* Storage::PromiseFor(const VolumeClaim& claim) const {
  const auto found = promises_.find(claim.ref.Path());
  if (found == promises_.end()) return nullptr;
  for (const Promise& promise : found->second) {
    if (promise.grant->claim.uid == claim.ref.uid) return &promise;
  }
  return nullptr;
}

const std::vector<const Allocation*>& Storage::UsersOn(NodeId node) const {
  static const std::vector<const Allocation*> kNoUsers;
  const auto found = users_on_node_.find(node);
  return found == users_on_node_.end() ? kNoUsers : found->second;
}

}  // namespace muster
