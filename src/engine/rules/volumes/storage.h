#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <string>
#include <vector>

#include "engine/rules/catalog.h"
#include "engine/rules/rule.h"

namespace muster {

// The storage objects, and what placed pods use and have been promised, for the volume rules.
class Storage final : public Rule {
 public:
  // What a placed pod was granted for a claim that may not show it yet.
  struct Promise {
    const VolumeGrant* grant;
    NodeId node;

    bool operator==(const Promise&) const = default;
  };

  bool Set(const Object& object) override;
  bool Forget(const Object& object) override;
  void Add(const Occupant& occupant) override;
  void Remove(const Occupant& occupant) override;
  std::unique_ptr<NodeCheck> Check(const Pod& /*pod*/) override { return nullptr; }

  static bool HasClaims(const Pod& pod) { return pod.relations && !pod.relations->volume_claims.empty(); }

  bool InUse(const VolumeClaim& claim) const { return users_of_claim_.contains(claim.ref.Path()); }
  bool IsPromised(const Volume& volume) const { return promised_volumes_.contains(volume.ref.name); }
  // Null if there is none.
  const Promise* PromiseFor(const VolumeClaim& claim) const;
  // The node's occupants that have claims.
  const std::vector<const Occupant*>& UsersOn(NodeId node) const;

  Catalog<VolumeClaim> claims;
  Catalog<Volume> volumes;
  Catalog<StorageClass> classes;
  Catalog<AttachLimits> attach_limits;
  Catalog<CsiDriver> drivers;
  Catalog<StorageCapacity> capacities;

 private:
  boost::unordered_flat_map<NodeId, std::vector<const Occupant*>> users_on_node_;
  boost::unordered_flat_map<std::string, int> users_of_claim_;
  boost::unordered_flat_map<std::string, std::vector<Promise>> promises_;  // By claim, oldest first.
  boost::unordered_flat_map<std::string, int> promised_volumes_;
};

}  // namespace muster
