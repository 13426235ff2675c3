#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/gangs/gang.h"
#include "engine/placement/party.h"
#include "engine/queues/queue_tree.h"

namespace muster {

// Gangs with equal signatures fare alike: where one does not fit, none does.
struct Signature {
  const Gang* only = nullptr;  // Set for a gang that is like no other.
  Stage stage = Stage::kMinimum;
  const QueueNode* queue = nullptr;
  int32_t priority = 0;
  bool preemptible = true;
  bool may_preempt = true;
  std::vector<ShapeCount> shapes;
  TopologyWish topology;
  std::vector<Booking*> bookings;

  bool operator==(const Signature&) const = default;
};
size_t hash_value(const Signature& signature);

// Gangs of one signature, in order. Only the first is tried, so a backlog of equals costs what one gang does.
struct Line {
  struct ByRank {
    bool operator()(const Gang* a, const Gang* b) const { return a->rank < b->rank; }
  };

  uint64_t serial = 0;
  Signature signature;
  std::set<Gang*, ByRank> gangs;
  bool awake = true;
  std::optional<Rank> listed;         // The rank under which it is up for a turn.
  std::optional<std::string> reason;  // Why its gangs wait, as last worked out.

  Gang& head() const { return **gangs.begin(); }
};

// Whose turn it is: by stage, then by the queues' priorities, guarantees and shares, then by priority and age.
class Waitlist {
 public:
  explicit Waitlist(const QueueTree& queues) : queues_(queues) {}

  // A gang's rank may change only while it is in no line. A line that is left empty lasts until Sweep, so that a
  // gang can leave and come back without waking it.
  Line& Join(Gang& gang, Signature signature);
  void Leave(Gang& gang);
  // Calls `forget` for each line that is empty, then drops it.
  template <typename Forget>
  void Sweep(Forget forget) {
    for (uint64_t serial : std::exchange(emptied_, {})) {
      const auto found = lines_.find(serial);
      if (found == lines_.end() || !found->second->gangs.empty()) continue;
      forget(*found->second);
      by_signature_.erase(found->second->signature);
      lines_.erase(found);
    }
  }

  void SetAwake(Line& line, bool awake);
  // The awake line whose turn it is, or null.
  Line* Next(const QueueNode& root, Time now) const;
  // Whether another queue has an awake line at the stage of this one, which must be awake.
  bool Contested(const Line& line) const;
  bool any_awake() const { return listed_ > 0; }
  // By serial.
  const std::map<uint64_t, std::unique_ptr<Line>>& lines() const { return lines_; }

 private:
  // The awake lines of one queue at one stage, and its children that have any below them.
  struct Desk {
    std::map<Rank, Line*> lines;
    std::vector<const QueueNode*> children;

    bool empty() const { return lines.empty() && children.empty(); }
  };
  using Desks = boost::unordered_flat_map<const QueueNode*, Desk>;

  void Relist(Line& line);
  Line* NextBelow(const Desks& desks, const QueueNode& queue, Time now) const;

  const QueueTree& queues_;
  std::map<uint64_t, std::unique_ptr<Line>> lines_;
  boost::unordered_flat_map<Signature, Line*> by_signature_;
  std::array<Desks, kStages> desks_;
  std::vector<uint64_t> emptied_;
  uint64_t next_serial_ = 0;
  size_t listed_ = 0;
};

}  // namespace muster
