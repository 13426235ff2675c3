#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"

namespace muster {

// Whether it waits for a queue that is missing or will not have it. The engine books such work under the default queue.
bool LacksQueue(const Gang& gang);
// Its queue, or the one that it names in vain. Empty if it has none yet.
std::string QueueNameOf(const Gang& gang);
// Whether it has scheduling gates that are Kueue's to lift.
bool AwaitsKueue(const Member& member);
// The end of the remedy that gives the time from which a gang is starving.
inline constexpr std::string_view kHeldAsWorkEnds = "capacity can be held for it as other work ends.";
// Sentences on what would let the gang's waiting pods start. Leaves the ledger as it was.
std::vector<std::string> RemediesFor(Cluster& cluster, Gang& gang);

}  // namespace muster
