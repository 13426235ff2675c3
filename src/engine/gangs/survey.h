#pragma once

#include "engine/cluster.h"

namespace muster {

// Works out all that follows from a gang's pods and objects: its terms, what it takes from its queue, whether its hold
// has run out, and whether it is in line. Costs O(members).
void Survey(Cluster& cluster, Gang& gang);

// Takes a gang out of everything but the roster.
void Dismiss(Cluster& cluster, Gang& gang);

// Has the gang surveyed again at this time, unless it will be earlier.
void SurveyAt(Cluster& cluster, Gang& gang, Time time);

// Evicts the bound members of a gang that was never whole and has stayed partial past its timeout.
// Requires: it has just failed to be completed.
void EvictIfStranded(Cluster& cluster, Gang& gang);

}  // namespace muster
