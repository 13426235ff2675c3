#pragma once

#include <string_view>

#include "engine/gangs/lineup.h"

namespace muster {

// If the queue and the nodes have room for the whole lineup, binds its members and holds a place for its stand-ins.
// It may use what is held for the gang, and what is held for others if the gang will be gone in time.
bool BindIfFits(Cluster& cluster, Gang& gang, const Lineup& lineup);

// Requires: the member is placed.
void SendBind(Cluster& cluster, Member& member);
void BindAnswered(Cluster& cluster, const ObjectRef& pod, BindOutcome outcome, std::string_view detail);

}  // namespace muster
