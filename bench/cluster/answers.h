#pragma once

#include <string>
#include <vector>

#include "bench/cluster/backlog.h"

namespace muster {

// Times `jobs`, `explain` and `queues` of each program on a full cluster with a line, as an administrator and as a user
// of one namespace. Throws if an answer fails or lacks what it should say.
void TimeAnswers(BacklogSize size, const std::vector<std::string>& programs);

}  // namespace muster
