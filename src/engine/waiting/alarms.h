#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "engine/placement/ranking.h"
#include "engine/waiting/waitlist.h"

namespace muster {

// Kinds of change that a line can wait for as a whole.
enum class Topic : uint8_t {
  kOpening,
  kArrival,
  kObjects,
  kBudgets,
  kStarvationEnded,
  kVictims,  // Running work has lost some of its protection from eviction.
};
inline constexpr size_t kTopics = 6;

// What could let a line's first gang in. Any one of them wakes it.
struct Alarm {
  struct ForShape {
    ShapeRef shape;
    // Wake once the nodes have room for this many; 0 for any opening on a node that then has room for one.
    int64_t room = 0;
    // How many are missing even with all that the gang may displace or backfill taken away.
    int64_t deficit = 1;
  };
  std::vector<ForShape> shapes;
  std::vector<Topic> topics;
  std::vector<const QueueNode*> queues;  // Any of these gives something back.
  Time at = kNever;
};

// Puts lines to sleep, and wakes those that a change could help. A change costs O(shapes waited for), whatever the
// number of gangs.
class Alarms {
 public:
  Alarms(Waitlist& waitlist, const Ledger& ledger, Rankings& rankings, const Settings& settings)
      : waitlist_(waitlist), ledger_(ledger), rankings_(rankings), settings_(settings) {}

  void Sleep(Line& line, Alarm alarm);
  void Wake(Line& line);
  void WakeAll();

  void Opened(const std::vector<Opening>& openings);
  void Happened(Topic topic) { WakeEach(topics_[Index(topic)]); }
  void Eased(const QueueNode& queue);
  void Tick(Time now);
  Time NextWake() const;

 private:
  using Ordered = std::set<std::pair<int64_t, Line*>>;
  struct Watch {
    ShapeRef shape;
    Ordered by_room;
    // `credit` is an upper bound on the pods that openings have added to what displacing could reach.
    Ordered by_credit;
    int64_t credit = 0;
    int32_t top_priority = INT32_MIN;  // Of any line that has slept here.
    bool reclaims = false;             // Some such line has a queue with a guarantee.
  };
  struct Sleeper {
    Alarm alarm;
    std::vector<int64_t> credits;  // What it waits for, by shape.
  };

  void WakeEach(const std::set<Line*>& lines);
  static void CollectUpTo(const Ordered& lines, int64_t bound, std::set<Line*>& due);
  int64_t Credit(const Watch& watch, const Opening& opening, bool has_room) const;

  Waitlist& waitlist_;
  const Ledger& ledger_;
  Rankings& rankings_;
  const Settings& settings_;
  // The order in which lines wake has no bearing on the order of their turns, so pointers will do as keys.
  boost::unordered_flat_map<Line*, Sleeper> sleepers_;
  boost::unordered_flat_map<const Shape*, Watch> watches_;
  std::array<std::set<Line*>, kTopics> topics_;
  std::map<const QueueNode*, std::set<Line*>> by_queue_;
  std::set<std::pair<Time, Line*>> by_time_;
  bool credit_due_ = false;
  Time next_credit_check_;
};

}  // namespace muster
