#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/policies/plan.h"
#include "model/decision.h"
#include "model/object_ref.h"

namespace muster {

// Pods that a strategy would like off their nodes, all or none.
struct Move {
  enum class Urgency : uint8_t {
    kOptional,  // They go only if each has a place, and none was bound within the cool-down.
    kWanted,    // They go whether or not they have one, but like those only if no more of their job has to stop.
    kDue,       // They go even if that stops or fails their job.
    kBadGpu,    // Nor does the rate limit or their gang's minimum stop it: the gang is as slow as its worst GPU.
  };

  std::vector<Member*> pods;
  std::string reason;   // CamelCase, for their events.
  std::string message;  // Why.
  Urgency urgency = Urgency::kOptional;
  bool dry_run = false;
  bool keeps_place = true;   // Their replacements take their places in line.
  std::optional<Hold> hold;  // What the room that they leave is for.

  std::map<const Member*, Placeholder> places;  // Set by Mover::FindPlaces.
};

// Whether its owner allows strategies to evict the pod.
bool IsMovable(const Member& member);

std::vector<Member*> BoundMembersOf(const Gang& gang);

// The pods of one gang, with the rest of it if it cannot spare them, and the rest of their job if that would fail.
std::vector<Member*> WithThoseThatMustGoToo(std::vector<Member*> pods);
inline std::vector<std::vector<Member*>> EachAlone(const std::vector<Member*>& pods) {
  std::vector<std::vector<Member*>> each;
  each.reserve(pods.size());
  for (Member* member : pods) each.push_back({member});
  return each;
}
// Whether a strategy's settings let it take the pod.
bool IsAmong(const Rescheduling::Victims& victims, const Member& member);

// Where a bound pod comes in the order that the settings give. The lowest goes first.
int64_t PlaceInOrder(const Cluster& cluster, const Rescheduling::Victims& victims, const Member& member);

// Turns moves into plans: evictions, each with a destination that is to be held for the pod's replacement.
class Mover {
 public:
  Mover(Cluster& cluster, const PlanSink& apply) : cluster_(cluster), apply_(apply) {}

  // Whether budgets, gang minimums, the rate limit and the cool-down allow the move now.
  bool Permits(const Move& move) const;
  // Finds places within `scope` for the pods that a controller will create again, and leaves the ledger as it was.
  // Returns a gang for which there are none, or null.
  const Gang* FindPlaces(Move& move, Scope scope = nullptr);
  // False, with nothing changed, if it is not permitted or lacks a place that it needs. A dry run only says so.
  bool Propose(Move move);

  // Records the event unless this object already had one with its reason.
  void TellOnce(Notice notice);
  void Forget(const ObjectRef& object) { told_.erase(object.uid); }

 private:
  Plan PlanFor(const Move& move) const;
  bool PlaceGang(Move& move, const std::vector<Member*>& pods, Scope scope, Transaction& txn);

  Cluster& cluster_;
  const PlanSink& apply_;
  std::map<std::string, std::set<std::string>> told_;  // Reasons by UID.
};

}  // namespace muster
