#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/live/cluster_copy.h"

namespace muster {

struct NameInNamespace {
  std::string ns;
  std::string name;  // `NAME` or `KIND/NAME`.
};

// What `[NAMESPACE/][KIND/]NAME` can mean, in the order to try: `a/b` is a kind in `ns` before it is a namespace.
std::vector<NameInNamespace> ReadingsOf(const std::string& text, const std::string& ns);

// The pods that `NAME` or `KIND/NAME` means in a namespace: one pod, or those of a gang, PodGroup or workload. Unbound
// ones come first. For a PodGroup with no pods, the group itself. The results point into the copy.
std::vector<const Object*> ObjectsNamed(const ClusterCopy& copy, const std::string& ns, std::string_view text);

}  // namespace muster
