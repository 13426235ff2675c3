#pragma once

#include <list>
#include <optional>
#include <vector>

#include "engine/cluster.h"

namespace muster {

// The pods that one attempt places for a gang: waiting members, and stand-ins for those still to be created.
struct Lineup {
  std::vector<Member*> members;
  std::list<Standin> standins;
  Party party;
  Quota quota;
};

// What completes the gang's minimum. Requires: the gang is in line for it.
Lineup MinimumLineup(Cluster& cluster, const Gang& gang);
// For a gang with more waiting members than it needs, and unlike ones: the same from those easiest to place.
std::optional<Lineup> EasiestLineup(Cluster& cluster, const Gang& gang);
// A member above the minimum, with the rest of its subgroup if that has not begun. Nothing if that is incomplete.
std::optional<Lineup> ElasticLineup(Cluster& cluster, const Gang& gang, Member& member);

// Sets aside the gang's own holds and the reservations that it may draw on.
void LiftOwnClaims(Gang& gang, Trial& trial, QueueTrial& queue_trial);

}  // namespace muster
