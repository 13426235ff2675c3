#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/interval.h"
#include "engine/ledger/allocation.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"
#include "model/object_ref.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

class Ledger;

// Whoever capacity is kept for: a gang, a reservation or a migration. Each has one hold at most.
struct HoldOwner {
  virtual ~HoldOwner() = default;
  // For messages: `gang ml/train`.
  virtual std::string Title() const = 0;
  // Where events about its hold go.
  virtual std::vector<ObjectRef> Representatives() const = 0;

  Hold* hold = nullptr;
};

// Capacity, down to devices and shares, kept for someone who cannot use it yet.
struct Hold {
  // For people and metrics. No decision reads it.
  enum class Label : uint8_t {
    kLateMembers,
    kRepair,
    kPreemption,
    kStarvation,
    kReservation,
    kReplacement,
    kScaleUp,
    kMove
  };
  // What must happen before the owner can use it.
  enum class Awaits : uint8_t {
    kPods,          // Nothing is in the way: the owner's pods, or the rest of them, have yet to be placed.
    kReplacements,  // Likewise, but they have yet to be created again.
    kNodes,         // Nothing is in the way, but the nodes for the rest of its places have yet to come.
    kVictims,       // Evicted pods are still there.
    kRunningWork,   // Work that has to end by itself. Other work may use it until `interval` starts.
  };

  Label label = Label::kLateMembers;
  Awaits awaits = Awaits::kPods;
  HoldOwner* owner = nullptr;
  std::optional<int32_t> priority;  // What it takes to displace it. Unset: nothing can, unless its owner goes too.
  bool pinned = false;              // What it is for cannot be preempted.
  Time since;
  Interval interval;
  Time expires = kNever;
  std::list<Placeholder> places;
  QueueNode* queue = nullptr;
  UserId user = UserId::kNobody;
  Quota quota;                             // For a hold with no places: what it is promised.
  const QueueNode* short_queue = nullptr;  // And the queue, its own or above, that lacks it.
  std::optional<Quota> promised;           // In place of what its places take, for one that takes turns with others.
  Usage drawn;                             // What stays on its queue for the part that its owner has used.

  // Set by Holds.
  uint64_t serial = 0;
  uint64_t seniority = 0;  // The serial with which its owner came to these nodes. Drawing it down keeps that.
  Usage promise;
  bool lifted = false;  // By a transaction.

  // It is a waiting gang's place in line for capacity, which work of higher priority may take.
  bool queues_for_capacity() const { return awaits == Awaits::kRunningWork && priority; }

  bool on_free_capacity() const { return awaits != Awaits::kVictims && awaits != Awaits::kRunningWork; }

  // Adds a place where a transaction has put the allocation.
  void Cover(const Allocation& allocation);
  // Ascending, each once.
  std::vector<NodeId> Nodes() const;
  // Holds that wait for pods to go may overlap others. Where two do, this says whether this one's owner goes first.
  // One that was laid on free capacity precedes all. One that work was evicted for was laid around those before it, and
  // precedes all later ones. A gang's place in line for capacity comes after reservations, and after older such places.
  bool Precedes(const Hold& other) const;
};

// Every hold in force. None is stored anywhere: each follows from objects that are, so a new leader finds it again.
class Holds {
 public:
  explicit Holds(Ledger& ledger) : ledger_(ledger) {}

  // Charges its places and promises their quota to its queue. It takes the place of any hold that its owner has, which
  // is also how a hold is drawn down: what the owner has used is left out of the new one.
  Hold& Begin(Hold hold, Time now);
  void End(Hold& hold, Time now);
  // Follows a change to the owner. `priority` is not read for a hold that has none.
  void Update(Hold& hold, QueueNode* queue, int32_t priority, Time now);
  void SetStart(Hold& hold, Time start);
  void SetExpiry(Hold& hold, Time expires);

  // Oldest first.
  auto all() { return std::views::values(holds_); }
  bool empty() const { return holds_.empty(); }
  std::optional<int32_t> lowest_priority() const {
    return priorities_.empty() ? std::nullopt : std::optional(*priorities_.begin());
  }
  // Those whose interval starts at this time or later.
  auto StartingFrom(Time time) const {
    return std::ranges::subrange(by_start_.lower_bound({time, 0}), by_start_.end()) | std::views::values;
  }
  // Those that are each to get some queue's next free quota.
  auto InTurnForQuota() const { return std::views::values(in_turn_); }
  // Of the places of the holds that queue for capacity. One with no GPU counts as one GPU.
  int64_t queued_gpu_milli() const { return queued_gpu_milli_; }
  // Null if there are no holds.
  Hold* FirstToExpire() const { return by_expiry_.empty() ? nullptr : by_expiry_.begin()->second; }
  // The nodes that gained or lost a place since this was last asked.
  [[nodiscard]] std::vector<NodeId> TakeChangedNodes() { return std::exchange(changed_nodes_, {}); }

 private:
  using ByTime = std::map<std::pair<Time, uint64_t>, Hold*>;

  Ledger& ledger_;
  std::map<uint64_t, Hold> holds_;  // By serial.
  ByTime by_start_;
  ByTime by_expiry_;
  std::multiset<int32_t> priorities_;
  std::map<uint64_t, Hold*> in_turn_;
  std::vector<NodeId> changed_nodes_;
  uint64_t next_serial_ = 0;
  int64_t queued_gpu_milli_ = 0;
};

}  // namespace muster
