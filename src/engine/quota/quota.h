#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "model/gpu.h"
#include "model/resources.h"

namespace muster {

// Amounts as queues count them: extended resources in thousandths, so that shares add up, and a GPU under
// its vendor's resource whatever its route, and under its class as well.
class Quota {
 public:
  static Quota Of(const Resources& resources, ResourceNames& names);
  // Whether this is the first time that the claim is named. Pods that share a claim are charged for it once.
  bool CountsClaim(const std::string& path);
  void Add(ResourceId resource, int64_t amount);

  std::optional<int64_t> Find(ResourceId resource) const;
  bool empty() const { return needs_.empty(); }
  auto begin() const { return needs_.begin(); }
  auto end() const { return needs_.end(); }

 private:
  boost::container::small_vector<Need, 5> needs_;
  std::vector<std::string> shared_claims_;
};

// The quota units in one unit of the resource.
inline int64_t QuotaScale(ResourceId resource, const ResourceNames& names) {
  return names.IsExtended(resource) ? kWholeGpu : 1;
}
inline int64_t InQuotaUnits(ResourceId resource, int64_t amount, const ResourceNames& names) {
  return std::min(amount * QuotaScale(resource, names), kMaxAmount);
}

// The thousandths of GPUs, of every vendor together.
inline int64_t GpuMilliIn(const Quota& quota, const ResourceNames& names) {
  int64_t milli = 0;
  for (const Need& need : quota) milli = std::min(milli + (names.IsGpu(need.resource) ? need.amount : 0), kMaxAmount);
  return milli;
}

enum class Account : uint8_t {
  kUsed,      // Bound, and staying.
  kLeaving,   // Bound, but evicted or terminating.
  kPromised,  // Held, or admitted before its pods exist.
  kPinned,    // The part of used and promised that cannot be preempted.
  kWaiting,
};
inline constexpr size_t kAccounts = 5;

// What one gang, hold or reservation adds to its queue.
struct Usage {
  struct Posting {
    Account account{};
    ResourceId resource{};
    int64_t amount = 0;

    bool operator==(const Posting&) const = default;
  };
  boost::container::small_vector<Posting, 4> postings;
  UserId user = UserId::kNobody;
  int running_gangs = 0;
  int waiting_gangs = 0;

  void Add(Account account, const Quota& quota);
  bool operator==(const Usage&) const = default;
};

}  // namespace muster
