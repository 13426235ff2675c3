#pragma once

#include <optional>
#include <vector>

#include "engine/gangs/lineup.h"

namespace muster {

// A place that will come free with no eviction.
struct Forecast {
  Time free_at;  // The last declared end of the work in the way.
  std::vector<const Member*> in_the_way;
};

// Finds where the party could go soonest if running work were left to end: work with a declared end first, then the
// least of the rest. On success every seat has its node and grants, but none is charged.
std::optional<Forecast> ForecastPlace(Cluster& cluster, const Party& party);

// When the gang has waited long enough for a hold; kNever if it never gets one.
Time StarvesAt(const Cluster& cluster, const Gang& gang);

enum class Starvation : uint8_t {
  kUnchanged,
  kHeld,
  kMustQueue,
  kPutOff,  // It was planned a moment ago. Ask again at NextReplan.
};
Time NextReplan(const Hold& hold);
// Holds capacity for a gang that has waited too long, or moves its hold to where it will now be free sooner.
Starvation HoldForStarving(Cluster& cluster, Gang& gang, const Lineup& lineup);

// Holds a place for as many of a partial gang's missing members as have one. True if that is more than before.
bool HoldForRepair(Cluster& cluster, Gang& gang, const Lineup& lineup);

// Whether the hold's places can still serve: their nodes suit them, and nobody who is staying has taken them.
bool HoldStands(Cluster& cluster, Hold& hold);

}  // namespace muster
