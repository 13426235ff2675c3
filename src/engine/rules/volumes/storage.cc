#include "engine/rules/volumes/storage.h"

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
  return claims.Set(object) || volumes.Set(object) || classes.Set(object) || attach_limits.Set(object) ||
         drivers.Set(object) || capacities.Set(object);
}

bool Storage::Forget(const Object& object) {
  return claims.Forget(object) || volumes.Forget(object) || classes.Forget(object) || attach_limits.Forget(object) ||
         drivers.Forget(object) || capacities.Forget(object);
}

void Storage::Add(const Occupant& occupant) {
  if (!HasClaims(*occupant.pod)) return;
  users_on_node_[occupant.node].push_back(&occupant);
  for (const ClaimUse& use : occupant.pod->relations->volume_claims) ++users_of_claim_[PathOf(*occupant.pod, use)];
  for (const VolumeGrant& grant : occupant.grants.volumes) {
    promises_[grant.claim.Path()].push_back({&grant, occupant.node});
    if (!grant.volume.empty()) ++promised_volumes_[grant.volume.name];
  }
}

void Storage::Remove(const Occupant& occupant) {
  if (!HasClaims(*occupant.pod)) return;
  Unlist(users_on_node_, occupant.node, &occupant);
  for (const ClaimUse& use : occupant.pod->relations->volume_claims) {
    CountDown(users_of_claim_, PathOf(*occupant.pod, use));
  }
  for (const VolumeGrant& grant : occupant.grants.volumes) {
    Unlist(promises_, grant.claim.Path(), Promise{&grant, occupant.node});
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

const std::vector<const Occupant*>& Storage::UsersOn(NodeId node) const {
  static const std::vector<const Occupant*> kNoUsers;
  const auto found = users_on_node_.find(node);
  return found == users_on_node_.end() ? kNoUsers : found->second;
}

}  // namespace muster
