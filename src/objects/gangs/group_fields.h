#pragma once

// What the readers of PodGroups and workloads share. All throw FieldError.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "model/group.h"
#include "objects/api.h"

namespace muster {

// A Group with what the object's metadata says: its name, age, wishes and owner.
Group StartGroup(std::string_view kind, const Json& object);
// Without the keys that only a ResourceQuota knows, such as `requests.cpu`.
Resources ReadMinResources(const Json& mapping);
// The pod counts that most PodGroup APIs keep in their status.
GroupStatus ReadPodCounts(const Json& status);

// A number of pods, cut to what no cluster holds so that sums and products cannot overflow.
int ClampMembers(int64_t count);
int SumOfMinimums(const std::vector<Role>& roles);
// The pods of the required children, and of the smallest others that it takes to make `min_children`.
int FewestMembers(const std::vector<SubgroupPolicy>& children, int min_children);

// A pod's place in its role. It only orders pods, so a value that is no number is taken as missing.
std::optional<int> ReadIndex(const Json& label);
// The index that a Job or StatefulSet gave the pod.
std::optional<int> ReadOrdinal(const Metadata& pod);
// Whether this is the usual name of the role that starts or coordinates the others.
bool IsLeadingRole(std::string_view role);
Pod Relabelled(Pod pod, std::string_view key, std::string_view value);
LabelSelector WithLabel(std::string_view key, std::string_view value);

// The Kind of a PodGroup. `Read` fills in the spec, and `ReadStatus` the status, which a malformed one keeps.
template <Group (*Read)(const Json&), void (*ReadStatus)(const Json&, Group&)>
Kind PodGroupKind(std::string_view group, const std::vector<std::string_view>& versions) {
  Kind kind = Readable<Read>({.group = group, .versions = versions, .name = "PodGroup", .plural = "podgroups"});
  kind.read = [](const Json& object) -> Object {
    Group result = Read(object);
    ReadStatus(object["status"], result);
    return result;
  };
  kind.salvage = [](const Json& object, Object& blank) { ReadStatus(object["status"], std::get<Group>(blank)); };
  return kind;
}

}  // namespace muster
