#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/rescheduling/moves.h"

namespace muster {

// Pods that a strategy would like off their nodes, all or none.
struct Move {
  enum class Urgency : uint8_t {
    kOptional,  // They go only if each has a place, and none was bound within the cool-down.
    kDue,       // They go whether or not they have one.
    kBadGpu,    // Nor does the rate limit or their gang's minimum stop it: the gang is as slow as its worst GPU.
  };

  std::vector<Member*> pods;
  std::string reason;   // CamelCase, for their events.
  std::string message;  // Why.
  Urgency urgency = Urgency::kOptional;
  bool dry_run = false;
  bool keeps_place = true;   // Their replacements take their places in line.
  std::optional<Hold> hold;  // What the room that they leave is for.

  std::map<const Member*, Standin> places;  // Set by Mover::Plan.
};

// Whether its owner allows strategies to evict the pod.
bool IsMovable(const Member& member);

// The one way to move pods: it finds their destinations, has the evictor check them, holds those places and evicts.
class Mover {
 public:
  Mover(Cluster& cluster, Moves& moves) : cluster_(cluster), moves_(moves) {}

  // Whether budgets, gang minimums, the rate limit and the cool-down allow the move now.
  bool Permits(const Move& move) const;
  // Finds places within `scope` for the pods that a controller will create again, and leaves the ledger as it was.
  // Returns a gang for which there are none, or null.
  const Gang* Plan(Move& move, Scope scope = nullptr);
  // False, with nothing changed, if it is not permitted or lacks a place that it needs. A dry run only says so.
  bool Carry(Move move);

  // Records the event unless this object already had one with its reason.
  void TellOnce(Notice notice);
  void Forget(const ObjectRef& object) { told_.erase(object.uid); }

 private:
  Proposal ProposalFor(const Move& move) const;
  bool PlaceGang(Move& move, const std::vector<Member*>& pods, Scope scope, Trial& trial);

  Cluster& cluster_;
  Moves& moves_;
  std::map<std::string, std::set<std::string>> told_;  // Reasons by UID.
};

}  // namespace muster
