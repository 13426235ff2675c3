#pragma once

#include <string>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"

namespace muster {

// Whether it waits for a queue that is missing or will not have it. The engine books such work under the default queue.
bool LacksQueue(const Gang& gang);
// Sentences on what would let the gang's waiting pods start. Leaves the ledger as it was.
std::vector<std::string> RemediesFor(Cluster& cluster, Gang& gang);

}  // namespace muster
