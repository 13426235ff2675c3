#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "engine/accounts/gang_account.h"
#include "engine/accounts/usage_book.h"
#include "engine/gangs/cluster.h"

namespace muster {

// Charges each pod of ours for its GPUs, from its bind until it has finished or gone.
class Meter {
 public:
  Meter(Cluster& cluster, UsageBook& book) : cluster_(cluster), book_(book) {}

  // After each change to the gang. True if a pod has started or stopped. O(members).
  bool Follow(Gang& gang);
  // Adds `gpu_seconds` and `gpus`.
  void AddTotals(UsageTotals& totals);

 private:
  void Start(Member& member, int64_t milli);
  void Stop(Member& member);
  int64_t MilliOf(const Member& member, Quota& of_gang) const;
  UsageLine& LineOf(const Member& member, std::optional<NodeId> node);

  Cluster& cluster_;
  UsageBook& book_;
  std::map<std::pair<std::string, std::string>, double> seconds_;  // By queue and model.
};

// With the namespace standing in where nobody is named, and cut to a length that a record can hold.
std::string ChargedUserOf(const Member& member);

// When a pod that has a node was bound.
Time BoundAt(const Member& member, Time now);

}  // namespace muster
