#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster {

// Amounts as queues count them: extended resources in thousandths, so that shares add up, and a GPU under
// `nvidia.com/gpu` whatever its route, and under its class as well.
class Quota {
 public:
  static Quota Of(const Resources& resources, ResourceNames& names);
  // Adds one pod. Until it has been given devices, a share stated as memory counts as the most that it could be.
  void Add(const Entry& entry, Ledger& ledger);
  void Add(ResourceId resource, int64_t amount);

  std::optional<int64_t> Find(ResourceId resource) const;
  bool empty() const { return needs_.empty(); }
  auto begin() const { return needs_.begin(); }
  auto end() const { return needs_.end(); }

 private:
  int64_t NewlyClaimedMilli(const Pod& pod, const Ledger& ledger);

  boost::container::small_vector<Need, 5> needs_;
  std::vector<std::string> shared_claims_;  // Counted once, however many of the pods use one.
};

// The quota units in one unit of the resource.
inline int64_t QuotaScale(ResourceId resource, const ResourceNames& names) {
  return names.IsExtended(resource) ? kWholeGpu : 1;
}
// In the user's units: `4`, `0.25`, `16Gi`.
std::string FormatQuota(ResourceId resource, int64_t amount, const ResourceNames& names);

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
  std::vector<Posting> postings;
  int running_gangs = 0;
  int waiting_gangs = 0;

  void Add(Account account, const Quota& quota);
  bool operator==(const Usage&) const = default;
};

}  // namespace muster
