#pragma once

#include <string_view>

#include "model/queue.h"
#include "objects/gangs/group_fields.h"
#include "objects/wishes.h"

namespace muster {

// The label or annotation that gives a pod's role.
inline constexpr std::string_view kVolcanoTaskKey = "volcano.sh/task-spec";

// A Group with the fields that Volcano's PodGroup and Job share. Throws FieldError.
inline Group StartVolcanoGroup(std::string_view kind, const Json& object) {
  const Json spec = object["spec"];
  Group group = StartGroup(kind, object);
  group.priority_class = spec["priorityClassName"].String();
  group.wishes.FillFrom({.topology = ReadNetworkTopology(spec["networkTopology"])});
  // The schema fills in `default`, so that name must not hide the choice of the pods or the namespace.
  const std::string_view queue = spec["queue"].String();
  if (queue != kDefaultQueue) PreferQueueField(Metadata(object["metadata"]), queue, group.wishes);
  return group;
}

}  // namespace muster
