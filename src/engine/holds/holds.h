#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "engine/gangs/gang.h"
#include "engine/placement/party.h"
#include "engine/queues/queue_tree.h"

namespace muster {

// An entry for a pod that is not in the roster, or not on this node. It cannot move once made.
struct Standin {
  Standin(Pod likeness, ShapeRef shape) : pod(std::move(likeness)) {
    entry.pod = &pod;
    entry.shape = std::move(shape);
  }
  Standin(const Standin&) = delete;
  Standin& operator=(const Standin&) = delete;

  Pod pod;
  Entry entry;
};

// Capacity, down to devices and shares, kept for someone who cannot use it yet.
struct Hold {
  enum class Kind : uint8_t {
    kLateMembers,  // Until the operator creates them.
    kRepair,       // The part of what a partial gang lacks that is free already.
    kPreemption,   // While the victims drain.
    kStarvation,   // While running work ends by itself.
    kReservation,
    kMove,  // For the replacement of an evicted pod.
  };

  uint64_t serial = 0;
  Kind kind = Kind::kLateMembers;
  Gang* gang = nullptr;  // Null for a reservation or a move.
  Time since;
  Time planned_at;
  uint64_t planned_after = 0;  // Counts the departures and changes of nodes that its plan has seen.
  Time needed_at;              // Work that will be gone by then may use it meanwhile.
  Time expires = kNever;
  std::list<Standin> places;
  QueueNode* queue = nullptr;
  Usage promise;
  QueueNode* short_queue = nullptr;  // For a hold on quota alone: the queue, its own or above, that lacks it.

  // Copies where a trial has put each seat.
  void Cover(const std::vector<Seat>& seats);
  // Ascending, each once.
  std::vector<NodeId> Nodes() const;
};

// Every hold in force. None is stored anywhere: each follows from objects that are, so a new leader finds it again.
class Holds {
 public:
  Holds(Ledger& ledger, QueueTree& queues) : ledger_(ledger), queues_(queues) {}

  // Charges its places and promises their quota to its queue, or `quota` if it has no places. Ends any other hold of
  // its gang.
  Hold& Begin(Hold hold, Time now, const Quota& quota = {});
  void End(Hold& hold, Time now);
  void MoveTo(Hold& hold, QueueNode* queue, Time now);

  // Sets a hold aside for as long as the trials last.
  static void Lift(Hold& hold, Trial& trial, QueueTrial& queue_trial);

  // Sets aside the holds on its nodes that wait behind it. They overlap running work by design, and would otherwise
  // keep its owner from a place that is free.
  void LiftJuniors(const Hold& hold, Trial& trial, Time now) const;

  // Oldest first.
  std::list<Hold>& all() { return holds_; }
  // The nodes that gained or lost a place since this was last asked.
  [[nodiscard]] std::vector<NodeId> TakeChangedNodes() { return std::exchange(changed_nodes_, {}); }
  bool TakeStarvationEnded() { return std::exchange(starvation_ended_, false); }

 private:
  Ledger& ledger_;
  QueueTree& queues_;
  std::list<Hold> holds_;
  std::vector<NodeId> changed_nodes_;
  uint64_t next_serial_ = 0;
  bool starvation_ended_ = false;
};

}  // namespace muster
