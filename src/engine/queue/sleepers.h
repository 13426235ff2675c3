#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/events.h"
#include "engine/ledger/ledger.h"
#include "engine/queue/queueing_hint.h"
#include "engine/queue/scheduling_queue.h"
#include "engine/quota/queue_tree.h"
#include "model/time.h"

namespace muster {

// Puts equivalence classes to sleep, and wakes those that a change could help. A change costs O(shapes waited for),
// whatever the number of gangs.
class Sleepers {
 public:
  Sleepers(Cluster& cluster, SchedulingQueue& queue) : cluster_(cluster), queue_(queue) {}

  void Sleep(EquivalenceClass& equivalents, QueueingHint hint);
  // Does nothing unless it is asleep.
  void Wake(EquivalenceClass& equivalents);

  void Opened(const std::vector<Opening>& openings);
  void Happened(Event event);
  void Eased(const QueueNode& queue);
  // Room that comes wakes only the first of those that wait for it in each queue. This wakes the next while any is
  // left, and must be called before each turn.
  void PassOnRoom();
  void Tick();
  Time NextWake() const;

 private:
  using Classes = std::set<EquivalenceClass*>;
  // Sleepers that wait for one shape, and that may all backfill or all not.
  using WatchKey = std::pair<const Shape*, bool>;
  struct Watch {
    ShapeRef shape;
    // By the room that they wait for, and their queue.
    std::map<std::pair<int64_t, const QueueNode*>, std::set<std::pair<Position, EquivalenceClass*>>> by_room;
    // `credit` is an upper bound on the pods that openings have added to what displacing or backfill could reach.
    std::set<std::pair<int64_t, EquivalenceClass*>> by_credit;
    int64_t credit = 0;
    int32_t top_priority = INT32_MIN;  // Of any class that has slept here.
    bool reclaims = false;             // Some such class has a queue with a guarantee, or first claim.
  };
  struct Sleeper {
    QueueingHint hint;
    Position position;
    bool backfills = false;
    uint64_t ticket = 0;           // In order of falling asleep.
    std::vector<int64_t> credits;  // What it waits for, by shape.
  };

  void WakeEach(const Classes& classes);
  bool CollectByRoom(const Watch& watch, bool gained, Classes& due);
  int64_t Credit(const Watch& watch, bool backfills, const Opening& opening, bool has_room) const;
  bool CouldUseCredit(const Watch& watch, bool backfills) const;

  Cluster& cluster_;
  SchedulingQueue& queue_;
  // The order in which classes wake has no bearing on the order of their turns, so pointers will do as keys.
  boost::unordered_flat_map<EquivalenceClass*, Sleeper> sleepers_;
  boost::unordered_flat_map<WatchKey, Watch> watches_;
  std::set<WatchKey> with_room_;
  std::array<std::map<uint64_t, EquivalenceClass*>, kEvents> by_event_;  // By ticket.
  std::map<const QueueNode*, Classes> by_queue_;
  std::set<std::pair<Time, EquivalenceClass*>> by_time_;
  uint64_t next_ticket_ = 0;
  bool credit_due_ = false;
  Time next_credit_check_;
};

}  // namespace muster
