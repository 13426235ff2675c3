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

Change SetGangEviction(const Json& pod, const Evict& evict, Time now) {
  ConditionList conditions(pod["status"]["conditions"], now);
  conditions.Remove(kGangEvictionCondition);  // One from an abandoned attempt has an old time.
  conditions.Set({std::string(kGangEvictionCondition), true, evict.reason, evict.message});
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
  return {evict.pod, [evict, now](const Json& pod) { return SetGangEviction(pod, evict, now); }};
}

Amendment AmendmentFor(const Nominate& nominate, Time /*now*/) {
  return {nominate.pod, [node = nominate.node](const Json& pod) { return SetNominatedNode(pod, node); }};
}

Amendment AmendmentFor(const MarkHeld& mark, Time /*now*/) {
  return {mark.node, [held = mark.held](const Json& node) { return SetHeldTaint(node, held); }};
}

}  // namespace muster
