#pragma once

// What one object says about others. GangLinker follows these links before the engine sees a pod or a group.

#include <optional>
#include <string>
#include <vector>

#include "model/object_ref.h"
#include "model/pod.h"

namespace muster {

struct PodLinks {
  ObjectRef owner;                     // Its Job or StatefulSet.
  std::optional<int> min_members;      // From its own annotation, for a gang that only its owner names.
  std::optional<Membership> fallback;  // Its gang, should the object that it names define none.
};

struct GroupLinks {
  ObjectRef parent;  // The CompositePodGroup that holds it, or the workload that made it.
  bool defines_gang = true;
  std::vector<std::string> gang_group;  // The Koordinator gangs that start with it, itself among them.

  // Of a Job or StatefulSet.
  std::string labelled_gang;  // The `muster.dev/gang` of its pods, or else its own.
  bool states_minimum = false;

  bool operator==(const GroupLinks&) const = default;
};

}  // namespace muster
