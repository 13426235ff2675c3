#include "objects/core/pod_size.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "objects/gpus/pod_gpus.h"

namespace muster {

std::optional<UnsupportedField> FindExcess(const Json& spec) {
  const std::vector<Json> containers = ContainersOf(spec);
  if (containers.size() > kMostContainers) {
    return UnsupportedField(
        spec, fmt::format("the pod has {} containers, and Muster's limit is {}", containers.size(), kMostContainers));
  }
  std::vector<std::string_view> names;
  const auto note = [&names](const Json& amounts) {
    for (const auto& [name, amount] : amounts.Fields()) names.push_back(name);
  };
  const auto note_both = [&note](const Json& resources) {
    note(resources["requests"]);
    note(resources["limits"]);
  };
  for (const Json& container : containers) note_both(container["resources"]);
  note_both(spec["resources"]);
  note(spec["overhead"]);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  if (names.size() <= kMostResourcesOfPod) return std::nullopt;
  return UnsupportedField(
      spec, fmt::format("the pod names {} resources, and Muster's limit is {}", names.size(), kMostResourcesOfPod));
}

}  // namespace muster
