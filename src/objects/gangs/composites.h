#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "model/group.h"

namespace muster {

inline constexpr std::string_view kCompositePodGroup = "scheduling.k8s.io/CompositePodGroup";
// Given to the engine's copy of a pod, since a subgroup selects by label and a pod names its PodGroup in its spec.
inline constexpr std::string_view kLeafLabel = "muster.dev/pod-group";

// Groups as they were read, and who is whose parent. Keys are ObjectRef::Key.
struct GroupFamily {
  std::map<std::string, Group> groups;
  std::map<std::string, std::set<std::string>> children;

  const Group* Find(const ObjectRef& ref) const;
};

// The highest CompositePodGroup above `leaf` that asks anything of its children together, or one that is missing.
// Empty if there is none.
ObjectRef CompositeRootOf(const GroupFamily& family, const Group& leaf);

// A CompositePodGroup with its descendants as its subgroups.
Group WithDescendants(const GroupFamily& family, Group composite);

}  // namespace muster
