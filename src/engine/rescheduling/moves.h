#pragma once

#include <cstdint>
#include <list>
#include <string>

#include "engine/cluster.h"

namespace muster {

// A pod as its controller will create it again, with no node and no devices.
Pod ReplacementFor(const Member& member);

// Moves under way. Each keeps a place in line, and perhaps a hold, from the eviction of a pod until its replacement is
// bound or time runs out. They last minutes, and a new leader does not rebuild them.
class Moves {
 public:
  explicit Moves(Cluster& cluster) : cluster_(cluster) {}

  // For a pod that has just been evicted. `place` is where its replacement is to go, or null.
  void Begin(const Member& member, const Entry* place);
  // The evicted pod's operator may answer by restarting its gang; the others then keep their places too.
  void CoverCompanions(const Member& evicted);

  // Ends the moves that are over and mends broken holds. O(moves).
  void Keep();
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
    Time in_line_since;
    uint64_t first_serial = 0;  // Only a pod that comes later can be the replacement.
    Time expires;
    bool standing_by = false;  // For a companion that still runs.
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
  QueueNode* QueueOf(const Passage& passage);

  Cluster& cluster_;
  std::list<Passage> passages_;
};

}  // namespace muster
