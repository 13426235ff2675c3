#include "engine/explain/node_status.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <tuple>

#include "engine/explain/wording.h"

namespace muster {

std::string RackOf(const Node& node, const Settings& settings) {
  if (const auto rack = node.labels.Find("topology.kubernetes.io/rack")) return std::string(*rack);
  for (const std::string& level : settings.topology_levels) {
    if (const auto value = node.labels.Find(level)) return std::string(*value);
  }
  return {};
}

// Kubernetes taints a node that is not ready, unreachable or under pressure.
std::string WhyOutOfService(const Node& node) {
  constexpr std::string_view kPrefix = "node.kubernetes.io/";
  std::vector<std::string> causes;
  const auto add = [&](std::string cause) {
    if (std::ranges::count(causes, cause) == 0) causes.push_back(std::move(cause));
  };
  for (const Taint& taint : node.taints) {
    if (!taint.key.starts_with(kPrefix) || taint.effect == Taint::Effect::kPreferNoSchedule) continue;
    const std::string name = taint.key.substr(kPrefix.size());
    add(name == "not-ready" || name == "unreachable" ? "NotReady"
        : name == "unschedulable"                    ? "cordoned"
                                                     : "tainted with " + name);
  }
  if (node.cordoned) add("cordoned");
  if (!node.problem.empty()) add("malformed");
  return causes.empty() ? "" : Listed(std::move(causes));
}

std::vector<const Allocation*> ShownAllocations(const NodeState& node) {
  std::vector<const Allocation*> shown;
  std::ranges::copy_if(node.allocations, std::back_inserter(shown), [](const Allocation* allocation) {
    const Member* member = MemberOf(*allocation);
    return allocation->held || !allocation->pod->node_name.empty() ||
           (member && member->binding == Member::Binding::kAccepted);
  });
  std::ranges::sort(shown, {},
                    [](const Allocation* e) { return std::tie(e->held, e->pod->created, e->pod->ref.name); });
  return shown;
}

HolderView HolderViewOf(const Allocation& allocation) {
  const ObjectRef& pod = allocation.pod->ref;
  if (allocation.hold) return {.ns = pod.ns, .job = allocation.hold->owner->Title(), .hold = LabelOf(*allocation.hold)};
  return {.ns = pod.ns, .pod = pod.name, .job = TitleOf(*MemberOf(allocation))};
}

}  // namespace muster
