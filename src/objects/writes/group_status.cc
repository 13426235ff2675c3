#include <boost/json.hpp>
#include <string_view>

#include "objects/writes/amendment.h"
#include "objects/writes/patch.h"
#include "objects/writes/privacy.h"

namespace muster {
namespace {

constexpr std::string_view kMinimumBound = "The gang's minimum is bound";

bool WasPlaced(const GroupStatus& status) { return status.phase >= GroupPhase::kRunning; }

boost::json::object PodCounts(const GroupStatus& status) {
  return {{"running", status.running}, {"succeeded", status.succeeded}, {"failed", status.failed}};
}

// Operators create pods in any phase but Pending.
std::string_view VolcanoPhaseName(GroupPhase phase) {
  if (phase == GroupPhase::kPending) return "Pending";
  if (phase == GroupPhase::kAdmitted) return "Inqueue";
  return phase == GroupPhase::kRunning ? "Running" : "Completed";
}

Change SetVolcanoStatus(const Json& group, const GroupStatus& status, Time now) {
  ConditionList conditions(group["status"]["conditions"], now);
  if (status.waiting_message.empty()) {
    conditions.Remove("Unschedulable");
  } else {
    conditions.Set({.type = "Unschedulable",
                    .status = true,
                    .reason = status.lacks_members ? "NotEnoughTasks" : "NotEnoughResources",
                    .message = status.waiting_message});
  }
  if (WasPlaced(status) && status.waiting_message.empty()) {
    conditions.Set({.type = "Scheduled", .status = true, .reason = "Scheduled", .message = std::string(kMinimumBound)});
  } else if (status.has_run) {
    conditions.Set({.type = "Scheduled", .reason = "NoLongerBound", .message = "The gang's minimum was bound before"});
  } else {
    conditions.Remove("Scheduled");
  }
  boost::json::object fields = PodCounts(status);
  fields["phase"] = VolcanoPhaseName(status.phase);
  fields["conditions"] = conditions.json();
  return PatchStatus(group, fields, /*subresource=*/false);
}

std::string_view CoschedulingPhaseName(const GroupStatus& status) {
  if (status.phase == GroupPhase::kRunning) return "Running";
  if (status.phase == GroupPhase::kSucceeded) return "Finished";
  if (status.phase == GroupPhase::kFailed) return "Failed";
  return status.members > 0 && !status.lacks_members ? "Scheduling" : "Pending";
}

Change SetCoschedulingStatus(const Json& group, const GroupStatus& status, bool subresource) {
  boost::json::object fields = PodCounts(status);
  fields["phase"] = CoschedulingPhaseName(status);
  return PatchStatus(group, fields, subresource);
}

Change SetKaiStatus(const Json& group, const GroupStatus& status, Time now) {
  ConditionList conditions(group["status"]["schedulingConditions"], now);
  const std::string type = "UnschedulableOnNodePool";
  if (status.waiting_message.empty()) {
    conditions.Remove(type);
  } else {
    conditions.Set({.type = type, .status = true, .reason = "Unschedulable", .message = status.waiting_message})
        .emplace("nodePool", "default");
  }
  return PatchStatus(group, {{"schedulingConditions", conditions.json()}});
}

Change SetNativeStatus(const Json& group, const GroupStatus& status, Time now) {
  const bool first_version = group["apiVersion"].String().ends_with("/v1alpha2");
  const std::string type = first_version ? "PodGroupScheduled" : "PodGroupInitiallyScheduled";
  ConditionList conditions(group["status"]["conditions"], now);
  if (WasPlaced(status)) {
    conditions.Set({.type = type, .status = true, .reason = "Scheduled", .message = std::string(kMinimumBound)});
  } else if (!status.waiting_message.empty() && (first_version || !conditions.IsTrue(type))) {
    conditions.Set({.type = type, .reason = "Unschedulable", .message = status.waiting_message});
  }
  return PatchStatus(group, {{"conditions", conditions.json()}});
}

Change SetGroupStatus(const Json& group, const ReportGroup& report, Time now) {
  const std::string& kind = report.group.kind;
  if (kind == "scheduling.volcano.sh/PodGroup") return SetVolcanoStatus(group, report.status, now);
  if (kind == "scheduling.x-k8s.io/PodGroup") return SetCoschedulingStatus(group, report.status, true);
  if (kind == "scheduling.sigs.k8s.io/PodGroup") return SetCoschedulingStatus(group, report.status, false);
  if (kind == "scheduling.run.ai/PodGroup") return SetKaiStatus(group, report.status, now);
  if (kind == "scheduling.k8s.io/PodGroup") return SetNativeStatus(group, report.status, now);
  return {};
}

}  // namespace

Amendment AmendmentFor(const ReportGroup& report, Time now) {
  ReportGroup shown = report;
  shown.status.waiting_message = HideOtherNamespaces(report.status.waiting_message, report.group.ns);
  return {report.group, [shown, now](const Json& group) { return SetGroupStatus(group, shown, now); }};
}

}  // namespace muster
