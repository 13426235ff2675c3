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

// The workload of that name, or else the PodGroup. Null if there is none, or if the text means a pod.
const Group* WorkloadNamed(const ClusterCopy& copy, const std::string& ns, std::string_view text);

// As the engine titles the pod's gang: `gang ml/train` or `pod ml/notebook`.
std::string TitleOfGang(const Pod& pod);

// Throws std::runtime_error. `forbidden_ns` is one that could not be searched, if any.
[[noreturn]] void FailToFind(const std::vector<NameInNamespace>& searched, const std::string& forbidden_ns = {});

}  // namespace muster
