#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "engine/cluster.h"

namespace muster {

// In the order of Hold::Kind.
inline constexpr auto kHoldKindNames =
    std::to_array<std::string_view>({"late-members", "repair", "preemption", "starvation", "reservation"});

inline std::string HoldKindName(const Hold& hold) {
  return std::string(Index(hold.kind) < kHoldKindNames.size() ? kHoldKindNames[Index(hold.kind)] : "other");
}

// `gang ml/train`, `pod ml/notebook` or `reservation ml/demo`.
std::string TitleOf(const Member& member);
std::string TitleOf(const Cluster& cluster, const Hold& hold);

// Whether it waits for a queue that is missing or will not have it. The engine books such work under the default queue.
bool LacksQueue(Cluster& cluster, const Gang& gang);

// Sentences on what would let the gang's waiting pods start. Leaves the ledger as it was.
std::vector<std::string> RemediesFor(Cluster& cluster, Gang& gang);
// Sentences on what speaks for where the gang's bound pods are, as the cluster is now. Requires: it has one.
std::vector<std::string> GroundsFor(Cluster& cluster, const Gang& gang);

}  // namespace muster
