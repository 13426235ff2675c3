#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/live/cluster_copy.h"

namespace muster {

// The pods that `NAME` or `KIND/NAME` means in a namespace: one pod, or those of a gang, PodGroup or workload. Unbound
// ones come first. For a PodGroup with no pods, the group itself. The results point into the copy.
std::vector<const Object*> ObjectsNamed(const ClusterCopy& copy, const std::string& ns, std::string_view text);

}  // namespace muster
