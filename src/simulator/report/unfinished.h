#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simulator/report/report.h"

namespace muster {

// Jobs of one queue that the same runs left unfinished for the same reason.
struct UnfinishedGroup {
  std::vector<std::string> names;
  std::string queue;
  std::string gpus;  // Of each job: `16`, or `16 to 64`.
  std::string runs;  // `every run`, or `2 nodes; 4 nodes under fifo`.
  std::string reason;
};

// The largest group comes first.
std::vector<UnfinishedGroup> GroupUnfinished(const RunReport& report);

std::string_view UnfinishedTitle(const RunReport& report);

}  // namespace muster
