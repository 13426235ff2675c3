#include <boost/json.hpp>
#include <utility>

#include "model/node.h"
#include "model/pod.h"
#include "objects/writes/amendment.h"
#include "objects/writes/patch.h"
#include "objects/writes/privacy.h"

namespace muster {
namespace {

bool HasNodeName(const Json& pod) { return !pod["spec"]["nodeName"].String().empty(); }

Change SetPodWaiting(const Json& pod, std::string_view reason, const std::string& message, Time now) {
  if (HasNodeName(pod)) return {};
  ConditionList conditions(pod["status"]["conditions"], now);
  conditions.Set({.type = "PodScheduled", .reason = std::string(reason), .message = message});
  return PatchStatus(pod, {{"conditions", conditions.json()}});
}

Change SetStopTime(const Json& pod, Time at) {
  const std::string text = at == kNever ? "" : FormatTime(at);
  if (pod["metadata"]["annotations"][kStopAtKey].String() == text) return {};
  boost::json::object patch;
  boost::json::value& value = patch["metadata"].emplace_object()["annotations"].emplace_object()[kStopAtKey];
  if (!text.empty()) value = text;
  return GuardedPatch(pod, std::move(patch));
}

Change SetPromisedEnd(const Json& pod, Time end, Time now) {
  ConditionList conditions(pod["status"]["conditions"], now);
  conditions.Set({std::string(kBackfillCondition), true, "EndsBeforeHold",
                  FormatTime(std::chrono::ceil<std::chrono::seconds>(end))});
  return PatchStatus(pod, {{"conditions", conditions.json()}});
}

Change MarkEviction(const Json& pod, const Evict& evict, Time now, bool as_disruption_target) {
  ConditionList conditions(pod["status"]["conditions"], now);
  const std::string message = HideOtherNamespaces(evict.message, evict.pod.ns);
  if (as_disruption_target) conditions.Set({"DisruptionTarget", true, "PreemptionByScheduler", message});
  // Those from an abandoned attempt have an old time.
  conditions.Remove(kGangEvictionCondition);
  conditions.Remove(kMigrationCondition);
  if (evict.with_gang) conditions.Set({std::string(kGangEvictionCondition), true, evict.reason, message});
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
  const std::string_view reason =
      report.unschedulable || report.code == ReasonCode::kNone ? "Unschedulable" : NameOf(report.code);
  return {report.pod, [reason, message = HideOtherNamespaces(report.message, report.pod.ns), now](const Json& pod) {
            return SetPodWaiting(pod, reason, message, now);
          }};
}

Amendment AmendmentFor(const Evict& evict, Time now) {
  return {evict.pod, [evict, now](const Json& pod) { return MarkEviction(pod, evict, now, false); }};
}

Amendment DisruptionMarkFor(const Evict& evict, Time now) {
  return {evict.pod, [evict, now](const Json& pod) { return MarkEviction(pod, evict, now, true); }};
}

Amendment AmendmentFor(const AnnounceStop& announcement, Time /*now*/) {
  return {announcement.pod, [at = announcement.at](const Json& pod) { return SetStopTime(pod, at); }};
}

Amendment AmendmentFor(const MarkBackfill& mark, Time now) {
  return {mark.pod, [end = mark.end, now](const Json& pod) { return SetPromisedEnd(pod, end, now); }};
}

Amendment AmendmentFor(const Nominate& nominate, Time /*now*/) {
  return {nominate.pod, [node = nominate.node](const Json& pod) { return SetNominatedNode(pod, node); }};
}

Amendment AmendmentFor(const MarkHeld& mark, Time /*now*/) {
  return {mark.node, [held = mark.held](const Json& node) { return SetHeldTaint(node, held); }};
}

}  // namespace muster
