#pragma once

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"

namespace muster {

// Works out all that follows from a gang's pods and objects: its terms, its tree, what it takes from its queue and what
// it waits for. It decides nothing. Costs O(members). Requires: the gang is in no equivalence class.
void Sync(Cluster& cluster, Gang& gang);
// The last step of that, to be done again if the gang's hold has ended since.
void SetPhase(Gang& gang);

// Its kubelet may never be heard from again, so nobody can tell when it will have gone.
bool IsStuck(const Cluster& cluster, const Member& member);

}  // namespace muster
