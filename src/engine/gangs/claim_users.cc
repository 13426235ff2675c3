#include "engine/gangs/claim_users.h"

#include <utility>

#include "engine/base/catalog.h"

namespace muster {
namespace {

std::string KeyOf(const Pod& pod, const ClaimUse& use) { return use.name.empty() ? "" : PathOf(pod, use); }

}  // namespace

void ClaimUsers::Add(Member& member) {
  if (!HasClaims(member.pod) || member.pod.finished()) return;
  MarkStale(member);
  for (const ClaimUse& use : member.pod.relations->device_claims) {
    auto& users = users_[KeyOf(member.pod, use)];
    // The claim was its first user's own until now.
    if (users.size() == 1 && !use.name.empty()) MarkStale(**users.begin());
    users.insert(&member);
  }
}

void ClaimUsers::Remove(Member& member) {
  if (!HasClaims(member.pod)) return;
  for (const ClaimUse& use : member.pod.relations->device_claims) {
    const auto users = users_.find(KeyOf(member.pod, use));
    if (users == users_.end() || users->second.erase(&member) == 0) continue;
    if (users->second.size() == 1 && !use.name.empty()) MarkStale(**users->second.begin());
    if (users->second.empty()) users_.erase(users);
  }
  stale_.erase(member.serial);
  member.shape_known = true;
}

void ClaimUsers::MarkStale(Member& member) {
  if (std::exchange(member.shape_known, false)) stale_.emplace(member.serial, &member);
}

void ClaimUsers::ClaimChanged(const ObjectRef& claim) {
  const auto users = users_.find(claim.Path());
  if (users == users_.end()) return;
  for (Member* member : users->second) MarkStale(*member);
}

void ClaimUsers::DevicesChanged() {
  for (const auto& [key, users] : users_) {
    for (Member* member : users) {
      // The GPUs that a pod has stay GPUs.
      if (!member->placed || member->shape().claims.most_milli == 0) MarkStale(*member);
    }
  }
}

bool ClaimUsers::IsOwn(const Pod& pod, const ClaimUse& use) const {
  if (use.name.empty() || use.anew || (use.generated && use.pod_group.empty())) return true;
  const auto users = users_.find(PathOf(pod, use));
  return users != users_.end() && users->second.size() == 1 && &(*users->second.begin())->pod == &pod;
}

}  // namespace muster
