#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "engine/base/reason.h"
#include "engine/gangs/booking.h"
#include "engine/gangs/gang.h"
#include "engine/placement/group_request.h"
#include "engine/quota/queue_tree.h"
#include "model/demands.h"
#include "model/time.h"
#include "model/wishes.h"

namespace muster {

// Gangs with equal keys fare alike: where one does not fit, none does.
struct EquivalenceKey {
  // Whose turn comes first. Within a queue, priority outranks the difference between the last two.
  enum class Stage : uint8_t { kFirstClaim, kMinimum, kSpares };

  const Gang* only = nullptr;  // Set for a gang that is like no other.
  Stage stage = Stage::kMinimum;
  const QueueNode* queue = nullptr;
  UserId user = UserId::kNobody;
  int32_t priority = 0;
  bool preemptible = true;
  bool may_preempt = true;
  boost::container::small_vector<ShapeCount, 1> shapes;
  std::shared_ptr<const Wishes> topology;      // Null for none. Only its `topology` counts.
  std::shared_ptr<const Relations> relations;  // Null for none. Only its ports and volumes count.
  std::vector<Booking*> bookings;

  // Requires: the gang is queued.
  static EquivalenceKey Of(const Gang& gang, Time now);
  bool operator==(const EquivalenceKey& other) const;
};
size_t hash_value(const EquivalenceKey& key);

// A class's place among those of its queue.
struct Position {
  EquivalenceKey::Stage stage{};
  Rank rank;

  bool operator<(const Position& other) const {
    return rank.priority == other.rank.priority && stage != other.stage ? stage < other.stage : rank < other.rank;
  }
};

// Gangs of one key, in order. Only the first is tried, so a backlog of equals costs what one gang does.
struct EquivalenceClass {
  struct ByRank {
    bool operator()(const Gang* a, const Gang* b) const { return a->rank < b->rank; }
  };
  enum class State : uint8_t { kActive, kPaused, kAsleep };

  uint64_t serial = 0;
  EquivalenceKey key;
  std::set<Gang*, ByRank> gangs;
  std::multiset<Duration> runtimes;  // Of those that have declared one.
  State state = State::kActive;
  std::optional<Position> listed;         // Under which it is up for a turn.
  std::optional<WaitingMessage> message;  // As last worked out.

  Gang& head() const { return **gangs.begin(); }
  Position position() const;
};

// Whose turn it is: gangs with first claim, then by the queues' priorities, guarantees and shares, then by priority,
// the users' shares and age. Which classes sleep is up to Sleepers.
class SchedulingQueue {
 public:
  explicit SchedulingQueue(const QueueTree& queues) : queues_(queues) {}

  // A gang's rank and terms may change only while it is in no class. A class that is left empty stays as it is until
  // Sweep, so that a gang can leave and come back without waking it.
  EquivalenceClass& Join(Gang& gang, EquivalenceKey key);
  void Leave(Gang& gang);
  // Calls `wake` for each class that has been left empty. Empty classes are kept for a while, as their like often comes
  // again, unless `all` is set because the queues that they point to are about to go.
  void Sweep(const std::function<void(EquivalenceClass&)>& wake, bool all = false);

  void SetState(EquivalenceClass& equivalents, EquivalenceClass::State state);
  // The active class whose turn it is, or null.
  EquivalenceClass* Next(const QueueNode& root, Time now) const;
  // The class that has been paused longest, made active; null if there is none.
  EquivalenceClass* Unpause();
  // Whether a class of another queue is active.
  bool Contested(const EquivalenceClass& equivalents) const;
  bool any_active() const { return listed_ > 0; }
  bool any_paused() const { return !paused_.empty(); }
  // By serial. Some may be empty.
  const std::map<uint64_t, std::unique_ptr<EquivalenceClass>>& classes() const { return classes_; }
  bool empty() const { return gangs_ == 0; }

 private:
  // The active classes of one queue, by user, and its children that have any below them.
  struct Active {
    std::map<UserId, std::map<Position, EquivalenceClass*>> classes;
    std::vector<const QueueNode*> children;

    bool empty() const { return classes.empty() && children.empty(); }
  };
  using ActiveByQueue = std::unordered_map<const QueueNode*, Active>;

  void Relist(EquivalenceClass& equivalents);
  EquivalenceClass* NextWithin(const Active& active, const QueueNode& queue, Time now) const;
  EquivalenceClass* NextBelow(const ActiveByQueue& active, const QueueNode& queue, Time now) const;

  const QueueTree& queues_;
  std::map<uint64_t, std::unique_ptr<EquivalenceClass>> classes_;
  boost::unordered_flat_map<EquivalenceKey, EquivalenceClass*> by_key_;
  std::array<ActiveByQueue, 2> active_;  // Those with first claim, and the rest.
  std::vector<EquivalenceClass*> emptied_;
  std::deque<EquivalenceClass*> paused_;
  uint64_t next_serial_ = 0;
  size_t listed_ = 0;
  size_t gangs_ = 0;
  size_t drop_at_ = 0;
};

}  // namespace muster
