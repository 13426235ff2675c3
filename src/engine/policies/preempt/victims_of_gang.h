#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/reason.h"
#include "engine/base/shape.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/eviction_limits.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_spec.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/victims.h"
#include "engine/policies/plan.h"
#include "engine/policies/preempt/prices.h"
#include "engine/policies/preempt/rights.h"
#include "engine/policies/shared/draws.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"

namespace muster {

// What one waiting gang may have evicted or displaced, and on what terms.
class VictimsOfGang final : public VictimPolicy {
 public:
  // Requires: the gang's own holds are lifted.
  VictimsOfGang(Cluster& cluster, VictimFloors& floors, Gang& gang, const Quota& quota, Reason& reason);

  // Whether there may be anything at all for it to take. O(1).
  static bool MayTakeAny(Cluster& cluster, const Gang& gang, const Quota& quota);

  void ListVictims(Allocation& allocation, const Add& add) override;
  void ListOthers(const Add& add) override;
  std::optional<Price> Floor(NodeId node, const Shape& shape, int64_t missing) override;
  bool Allows(const Victim& victim, std::span<Allocation* const> allocations) override;
  void Changed(const Victim& victim, std::span<Allocation* const> allocations, Transaction& txn) override;
  bool Met() override;
  bool Helps(const Victim& victim) override;

  // Adds what must be done to a chosen victim.
  void AddToPlan(const Victim& victim, Plan& plan);

 private:
  void ListHold(Hold& hold, const Add& add);
  void ListWhole(Gang& other, const Add& add);
  void ListSpares(Gang& other, const Add& add);
  PreemptionRights::Right RightOver(const Gang& other, int32_t priority) const;
  bool IsRipe(const Member& member);
  Price PriceOf(VictimKind kind, const QueueNode& queue, int32_t priority, double loss) const;
  std::string WhyEvicted(const Gang& evicted, int32_t priority) const;
  Quota QuotaOf(const Victim& victim) const;
  Tally& TallyOf(const Gang& gang);

  Cluster& cluster_;
  VictimFloors& floors_;
  Gang& gang_;
  const Quota& quota_;
  Reason& reason_;
  PreemptionRights rights_;
  Draws draws_;
  EvictionLimits::Allowance allowance_;
  bool reclaims_ = false;
  bool displaces_ = false;
  boost::unordered_flat_set<const void*> listed_;  // Gangs and holds, and then the pods that are in the plan.
  std::map<const Gang*, Tally> tallies_;           // What each gang has left.
  std::vector<Hold*> queued_;                      // Other gangs' holds that queue for capacity, less those chosen.
  std::optional<QuotaRefusal> refusal_;
};

}  // namespace muster
