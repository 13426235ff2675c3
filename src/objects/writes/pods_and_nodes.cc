#include <boost/json.hpp>
#include <utility>

#include "model/node.h"
#include "model/pod.h"
#include "objects/writes/amendment.h"
#include "objects/writes/patch.h"

namespace muster {
namespace {

bool HasNodeName(const Json& pod) { return !pod["spec"]["nodeName"].String().empty(); }

Change SetPodWaiting(const Json& pod, const std::string& message, Time now) {
  if (HasNodeName(pod)) return {};
  ConditionList conditions(pod["status"]["conditions"], now);
  conditions.Set({.type = "PodScheduled", .reason = "Unschedulable", .message = message});
  return PatchStatus(pod, {{"conditions", conditions.json()}});
}

Change MarkEviction(const Json& pod, const Evict& evict, Time now) {
  ConditionList conditions(pod["status"]["conditions"], now);
  // Those from an abandoned attempt have an old time.
  conditions.Remove(kGangEvictionCondition);
  conditions.Remove(kMigrationCondition);
  if (evict.with_gang) conditions.Set({std::string(kGangEvictionCondition), true, evict.reason, evict.message});
  if (evict.migrates_to) conditions.Set({std::string(kMigrationCondition), true, evict.reason, *evict.migrates_to});
  return PatchStatus(pod, {{"conditions", conditions.json()}});
}

Change SetNominatedNode(const Json& pod, const std::string& node) {
  if (node.empty()) return PatchStatus(pod, {{"nominatedNodeName", nullptr}});
  return HasNodeName(pod) ? Change{} : PatchStatus(pod, {{"nominatedNodeName", node}});
}

Change SetHeldTaint(const Json& node, bool held) {
  boost::json::array taints;
  bool present = false;
  for (const Json& taint : node["spec"]["taints"].Items()) {
    if (taint["key"].String() == kHeldTaint) {
      present = true;
    } else {
      taints.push_back(ToJsonValue(taint));
    }
  }
  if (present == held) return {};
  if (held) taints.push_back({{"key", kHeldTaint}, {"effect", "NoSchedule"}});
  boost::json::object patch;
  patch["spec"].emplace_object()["taints"] = std::move(taints);
  return GuardedPatch(node, std::move(patch));
}

}  // namespace

Amendment AmendmentFor(const ReportWaiting& report, Time now) {
  return {report.pod, [message = report.message, now](const Json& pod) { return SetPodWaiting(pod, message, now); }};
}

Amendment AmendmentFor(const Evict& evict, Time now) {
  return {evict.pod, [evict, now](const Json& pod) { return MarkEviction(pod, evict, now); }};
}

Amendment AmendmentFor(const Nominate& nominate, Time /*now*/) {
  return {nominate.pod, [node = nominate.node](const Json& pod) { return SetNominatedNode(pod, node); }};
}

Amendment AmendmentFor(const MarkHeld& mark, Time /*now*/) {
  return {mark.node, [held = mark.held](const Json& node) { return SetHeldTaint(node, held); }};
}

}  // namespace muster
