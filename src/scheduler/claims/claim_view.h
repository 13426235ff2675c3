#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/object.h"

namespace muster {

// What the watches last showed of ResourceClaims, and of the pods that wait for a node. Unlike the engine, it assumes
// nothing about writes on their way.
class ClaimView {
 public:
  explicit ClaimView(std::vector<std::string> scheduler_names) : scheduler_names_(std::move(scheduler_names)) {}

  void SetSchedulerNames(std::vector<std::string> names);
  void Set(const Object& object);
  void Remove(const Object& object);

  // Without its spec. Null if unknown.
  const ResourceClaim* Find(const ObjectRef& claim) const;
  // Another claim that leaves no room for one of these devices of `claim`, and that device. Nulls if there is none.
  std::pair<const ResourceClaim*, const DeviceId*> FindRival(const ObjectRef& claim,
                                                             const AllocationResult& allocation) const;
  // The claims that list any of these devices.
  std::vector<const ResourceClaim*> Holders(const AllocationResult& allocation) const;

  // Equal for the waiting members of one gang, and for nobody else.
  std::string GangOf(const ObjectRef& pod) const;
  // Whether another scheduler has a waiting pod that it may be giving devices to.
  bool rivals_at_work() const { return rival_pods_ > 0; }
  // Pairs of a claim and a waiting pod of ours that it is reserved or made for. Costs O(claims).
  std::vector<std::pair<ObjectRef, ObjectRef>> ClaimsOfWaitingPods() const;

  // Called after a claim has changed or gone.
  std::function<void(const ObjectRef& claim)> on_change;

 private:
  struct WaitingPod {
    std::string name;
    std::shared_ptr<const Membership> membership;
    std::string scheduler_name;
    bool has_claims = false;
    bool ours = false;

    bool rival() const { return !ours && has_claims; }
  };

  void SetPod(const Pod& pod);
  void ForgetPod(const std::string& uid);
  void ForgetClaim(const ObjectRef& claim);
  bool Overdrawn(const AllocatedDevice& share, const std::vector<const AllocatedDevice*>& others) const;

  std::vector<std::string> scheduler_names_;
  std::unordered_map<std::string, ResourceClaim> claims_;                              // By path.
  boost::unordered_flat_map<std::string, std::vector<const ResourceClaim*>> holders_;  // By device.
  std::map<std::string, ResourceSlice> shareable_slices_;
  boost::unordered_flat_map<std::string, WaitingPod> waiting_;  // By UID.
  int rival_pods_ = 0;
};

}  // namespace muster
