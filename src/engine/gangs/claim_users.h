#pragma once

#include <boost/container/flat_set.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <string>

#include "engine/gangs/member.h"
#include "model/demands.h"
#include "model/object_ref.h"
#include "model/pod.h"

namespace muster {

// Which pods use each ResourceClaim, and whose shapes have to be worked out again because a claim has changed.
class ClaimUsers {
 public:
  // Requires: the pod's claims do not change in between.
  void Add(Member& member);
  void Remove(Member& member);

  void ClaimChanged(const ObjectRef& claim);
  // After a change to devices, their classes or templates.
  void DevicesChanged();
  // By serial.
  std::map<uint64_t, Member*>& stale() { return stale_; }
  void MarkStale(Member& member);
  // Whether no other pod uses the claim.
  bool IsOwn(const Pod& pod, const ClaimUse& use) const;

 private:
  // By the claim's path. The pods that wait for a claim to be generated are all under one key.
  boost::unordered_flat_map<std::string, boost::container::small_flat_set<Member*, 1>> users_;
  std::map<uint64_t, Member*> stale_;
};

inline bool HasClaims(const Pod& pod) { return pod.relations && !pod.relations->device_claims.empty(); }

}  // namespace muster
