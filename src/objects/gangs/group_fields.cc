#include "objects/gangs/group_fields.h"

#include <algorithm>
#include <charconv>

#include "objects/fields.h"
#include "objects/job_orders.h"
#include "objects/wishes.h"
#include "objects/workloads/lifecycle.h"

namespace muster {

Group StartGroup(std::string_view kind, const Json& object) {
  Group group{.ref = ReadNamespacedRef(kind, object), .created = ReadCreated(object)};
  const Metadata metadata(object["metadata"]);
  ReadWishes(metadata, group.wishes);
  ReadJobOrders(object["metadata"], group.wishes);
  for (const std::string_view key : kRoleTopologyKeys) {
    if (const Json misplaced = metadata.Either(key)) misplaced.Fail("belongs on the pod template of one role");
  }
  group.links.parent = ReadController(object["metadata"], group.ref.ns);
  group.lifecycle = ReadLifecycle(object);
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

int FewestMembers(const std::vector<SubgroupPolicy>& children, int min_children) {
  int64_t sum = 0;
  std::vector<int> optional;
  for (const SubgroupPolicy& child : children) {
    if (child.min_subgroups == 0) {
      optional.push_back(child.size);
    } else {
      sum += int64_t{child.min_subgroups} * child.size;
      --min_children;
    }
  }
  std::ranges::sort(optional);
  for (int i = 0; i < min_children && i < std::ssize(optional); ++i) sum += optional[i];
  return ClampMembers(sum);
}

std::optional<int> ReadIndex(const Json& label) {
  const std::string_view text = ReadText(label);
  int index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  return error == std::errc() && end == text.data() + text.size() && index >= 0 ? std::optional(index) : std::nullopt;
}

std::optional<int> ReadOrdinal(const Metadata& pod) {
  return ReadIndex(
      FirstOf(pod.annotations["batch.kubernetes.io/job-completion-index"], pod.labels["apps.kubernetes.io/pod-index"]));
}

Pod Relabelled(Pod pod, std::string_view key, std::string_view value) {
  std::vector<Labels::Item> labels = pod.labels.Items();
  labels.emplace_back(key, value);
  pod.labels = Labels(std::move(labels));
  return pod;
}

LabelSelector WithLabel(std::string_view key, std::string_view value) {
  return {{{.key = std::string(key), .values = {std::string(value)}}}};
}

bool IsLeadingRole(std::string_view role) {
  return role == "launcher" || role == "master" || role == "chief" || role == "head" || role == "driver";
}

}  // namespace muster
