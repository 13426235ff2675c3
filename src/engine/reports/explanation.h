#pragma once

#include <string>

#include "engine/gangs/lineup.h"

namespace muster {

// Each gives the rest of a sentence that begins `gang train` or `pod`, and leaves the ledger as it was.

// Why the nodes have no place for the party: `needs 4 x 8 nvidia.com/gpu; 3 fit. Of 12 nodes, 7 lack GPUs and ...`.
std::string ExplainPlacement(Cluster& cluster, const Party& party);
// The same with the gang's queue and its hold.
std::string ExplainLineup(Cluster& cluster, Gang& gang, const Lineup& lineup);
// For a gang in line to be admitted or to get its minimum.
std::string ExplainWait(Cluster& cluster, Gang& gang);

}  // namespace muster
