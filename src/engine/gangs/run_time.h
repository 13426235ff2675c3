#pragma once

#include <string>

#include "engine/gangs/cluster.h"

namespace muster {

// How long gangs run: by what they declare, by their queue's limits, and by what has been learnt.

// A step of Sync. Requires: its queue and its counts are current.
void DeriveRunTime(Cluster& cluster, Gang& gang);

// Learns from the gang's run if that has come to an end of its own.
void NoteEndOfRun(Cluster& cluster, Gang& gang);

// For a gang that runs or is about to, by the history alone.
std::optional<RunTimeGuess> GuessRunTime(const Cluster& cluster, const Gang& gang);

// When a bound pod of ours will end: as declared, or else by a guess. kNever if there is neither.
Time ExpectedEnd(const Cluster& cluster, const Member& member);

// Identifies the job that would create the pod again, to the history. 0 for a pod that nothing would.
uint64_t JobHashOf(const Member& member);

// The name of this scheduler's History.
std::string HistoryNameFor(const Settings& settings);

}  // namespace muster
