#pragma once

#include <string>

#include "simulator/report/report.h"

namespace muster {

// One sentence on which policy or size did best, from the report's first section. It never begins with a policy's
// name, which scripts look for to find the rows of a table.
std::string AnswerOf(const RunReport& report);

}  // namespace muster
