#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>

#include "engine/cluster.h"

namespace muster {

// A pod as its controller will create it again, with no node and no devices.
Pod ReplacementFor(const Member& member);

// Moves under way. Each keeps a place in line, and perhaps a hold, from the eviction of a pod until its replacement is
// bound or time runs out. They last minutes and are stored nowhere.
class Moves {
 public:
  explicit Moves(Cluster& cluster) : cluster_(cluster) {}

  // For a pod that has just been evicted. `place` is where its replacement is to go, or null.
  void Begin(const Member& member, const Entry* place);
  // The evicted pod's operator may answer by restarting its gang, even after the replacement is bound; all then keep
  // their places.
  void CoverCompanions(const Member& evicted);
  // For a pod that an earlier leader evicted, no sooner than `earliest`. O(pods).
  void Resume(const Member& member, Time earliest);

  // Ends the moves that are over and mends broken holds. O(moves).
  void Keep();
  // Gives held places to waiting gangs of the same queue and a higher priority that need only those.
  void YieldToPriority();
  // Before each survey: hands moves to the gang's new pods, and ends those whose replacement is bound.
  void Match(Gang& gang);
  void QueuesChanged();
  Time NextWake() const;

 private:
  struct Passage {
    ObjectRef pod;
    Pod replacement;
    ShapeRef shape;
    std::string from;  // A node.
    std::string gang_key;
    std::string queue;
    TopologyWish topology;
    std::optional<int32_t> priority;  // Unset for a gang that cannot be preempted.
    Time in_line_since;
    uint64_t first_serial = 0;  // Only a pod that comes later can be the replacement.
    Time expires;
    bool standing_by = false;  // For a member of the gang that runs.
    Hold* hold = nullptr;
    uint64_t checked = 0;  // The ledger's version when the hold was last known to stand.
    ObjectRef heir;
  };

  Passage& Record(const Member& member);
  // False once it is over.
  bool Advance(Passage& passage);
  void FindPlace(Passage& passage);
  void SetHold(Passage& passage, const Entry* place);
  void Adopt(Member& member);
  void Arrive(std::list<Passage>::iterator passage, const Member& heir);
  QueueNode* QueueOf(const Passage& passage);

  Cluster& cluster_;
  std::list<Passage> passages_;
};

}  // namespace muster
