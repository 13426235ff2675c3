#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/base/catalog.h"
#include "engine/base/ids.h"
#include "engine/ledger/allocation.h"
#include "model/grants.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/storage.h"

namespace muster {

// The storage objects, and what placed pods use and have been promised, for the volume constraints.
class Storage {
 public:
  struct Smaller {
    bool operator()(const Volume* a, const Volume* b) const {
      return std::tie(a->size, a->ref.name) < std::tie(b->size, b->ref.name);
    }
  };
  using Volumes = std::set<const Volume*, Smaller>;
  // What a placed pod was granted for a claim that may not show it yet.
  struct Promise {
    const VolumeGrant* grant;
    NodeId node;

    bool operator==(const Promise&) const = default;
  };

  bool Set(const Object& object);
  bool Forget(const Object& object);
  void Add(const Allocation& allocation);
  void Remove(const Allocation& allocation);

  static bool HasClaims(const Pod& pod) { return pod.relations && !pod.relations->volume_claims.empty(); }

  bool InUse(const VolumeClaim& claim) const { return users_of_claim_.contains(claim.ref.Path()); }
  bool IsPromised(const Volume& volume) const { return promised_volumes_.contains(volume.ref.name); }
  // Null if there is none.
  const Promise* PromiseFor(const VolumeClaim& claim) const;
  // The node's allocations that have claims.
  const std::vector<const Allocation*>& UsersOn(NodeId node) const;

  // The available volumes that only nodes of this host name reach; with an empty name, all the other available ones.
  const Volumes& AvailableOn(std::string_view host) const { return Listed(available_, std::string(host)); }
  // The volumes whose `claimRef` has the claim's name.
  const Volumes& NamedFor(const VolumeClaim& claim) const { return Listed(named_, claim.ref.Path()); }

  Catalog<VolumeClaim> claims;
  Catalog<Volume> volumes;
  Catalog<StorageClass> classes;
  Catalog<AttachLimits> attach_limits;
  Catalog<CsiDriver> drivers;
  Catalog<StorageCapacity> capacities;

 private:
  using VolumeIndex = boost::unordered_flat_map<std::string, Volumes>;

  static const Volumes& Listed(const VolumeIndex& index, const std::string& key);
  void File(const Object& object, bool listed);

  VolumeIndex available_;
  VolumeIndex named_;
  boost::unordered_flat_map<NodeId, std::vector<const Allocation*>> users_on_node_;
  boost::unordered_flat_map<std::string, int> users_of_claim_;
  boost::unordered_flat_map<std::string, std::vector<Promise>> promises_;  // By claim, oldest first.
  boost::unordered_flat_map<std::string, int> promised_volumes_;
};

}  // namespace muster
