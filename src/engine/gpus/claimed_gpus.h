#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/gpus/gpu_offer.h"
#include "model/object.h"

namespace muster {

// NVIDIA's DRA devices as queues count them: in thousandths of `nvidia.com/gpu`. MIG devices are not counted.
class ClaimedGpus {
 public:
  // Reads claims, slices and device classes. `present` is false for an object that is gone.
  void Take(const Object& object, bool present);

  // What the claim with this `namespace/name` has, or failing that the most that it could be given.
  int64_t MilliOf(const std::string& claim) const;
  // The cluster's, unless the ledger already counts them because they back `nvidia.com/gpu`.
  int64_t uncounted_milli() const { return backing_classes_.empty() ? published_ * kWholeGpu : 0; }

 private:
  void TakeClaim(const ResourceClaim& claim, bool present);
  void TakeSlice(const ResourceSlice& slice, bool present);
  int64_t ShareOf(const NamedAmounts& capacity) const;

  // By claim: what it consumes of each GPU, which is empty for all of one; or its requests.
  boost::unordered_flat_map<std::string, std::vector<NamedAmounts>> allocated_;
  boost::unordered_flat_map<std::string, std::vector<std::vector<DeviceRequest>>> unallocated_;
  mutable GpuOffer offer_;  // It remembers the verdicts of selectors.
  boost::unordered_flat_map<std::string, int64_t> gpus_in_slice_;
  int64_t published_ = 0;
  std::set<std::string> backing_classes_;
  std::map<std::string, std::set<Nanos>> totals_;  // Every size seen of each capacity of a shareable GPU.
};

}  // namespace muster
