#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/object.h"

namespace muster {

// NVIDIA's DRA devices as queues count them: in thousandths of `nvidia.com/gpu`. MIG devices are not counted.
class ClaimedGpus {
 public:
  // Reads claims, slices and device classes. `present` is false for an object that is gone.
  void Take(const Object& object, bool present);

  // What the claim with this `namespace/name` has, or failing that asks for.
  int64_t MilliOf(const std::string& claim) const;
  // The cluster's, unless the ledger already counts them because they back `nvidia.com/gpu`.
  int64_t uncounted_milli() const { return backing_classes_.empty() ? published_ * kWholeGpu : 0; }

 private:
  struct Portion {
    int64_t devices = 1;
    NamedAmounts capacity;  // Of each; empty for all of it.
  };
  void TakeClaim(const ResourceClaim& claim, bool present);
  void TakeSlice(const ResourceSlice& slice, bool present);
  int64_t ShareOf(const NamedAmounts& capacity) const;

  boost::unordered_flat_map<std::string, std::vector<Portion>> claims_;
  boost::unordered_flat_map<std::string, int64_t> gpus_in_slice_;
  int64_t published_ = 0;
  std::set<std::string> backing_classes_;
  std::map<std::string, std::set<Nanos>> totals_;  // Every size seen of each capacity of a shareable GPU.
};

}  // namespace muster
