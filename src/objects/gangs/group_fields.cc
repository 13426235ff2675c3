#include "objects/gangs/group_fields.h"

#include <algorithm>

#include "objects/fields.h"
#include "objects/wishes.h"

namespace muster {

Group StartGroup(std::string_view kind, const Json& object) {
  Group group{.ref = ReadNamespacedRef(kind, object), .created = ReadCreated(object)};
  ReadWishes(Metadata(object["metadata"]), group.wishes);
  return group;
}

Resources ReadMinResources(const Json& mapping) {
  constexpr std::string_view kRequests = "requests.";
  Resources resources;
  for (const auto& [key, value] : mapping.Fields()) {
    if (key.starts_with("limits.") || key.starts_with("count/")) continue;
    const std::string_view name = key.starts_with(kRequests) ? key.substr(kRequests.size()) : key;
    resources.Set(name, std::max(resources.Get(name), ReadAmount(name, value)));
  }
  return resources;
}

GroupStatus ReadPodCounts(const Json& status) {
  return {.running = ReadCount(status["running"]).value_or(0),
          .succeeded = ReadCount(status["succeeded"]).value_or(0),
          .failed = ReadCount(status["failed"]).value_or(0)};
}

int ClampMembers(int64_t count) { return static_cast<int>(std::clamp<int64_t>(count, 0, 1'000'000'000)); }

int SumOfMinimums(const std::vector<Role>& roles) {
  int64_t sum = 0;
  for (const Role& role : roles) sum += role.min_members;
  return ClampMembers(sum);
}

}  // namespace muster
