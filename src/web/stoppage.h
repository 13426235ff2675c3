#pragma once

#include <string>

#include "model/group.h"

namespace muster {

// What keeps a workload from having pods, as the commands and the dashboard say it.
struct Stoppage {
  std::string code;
  std::string reason;  // A sentence about the workload.
  std::string remedy;
};

// `TFJob train`.
std::string KindAndName(const ObjectRef& workload);
// `tfjob ml/train`.
std::string TitleOfWorkload(const ObjectRef& workload);

// Requires: it is suspended.
Stoppage DescribeSuspension(const Group& workload);

}  // namespace muster
