#include "objects/workloads/lifecycle.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "objects/fields.h"

namespace muster {
namespace {

// Operators without conditions have a word for it.
bool HasEndedByState(const Json& object) {
  const Json status = object["status"];
  const std::string_view kind = object["kind"].String();
  const std::string_view state = kind == "SparkApplication" ? status["applicationState"]["state"].String()
                                 : kind == "RayJob"         ? status["jobDeploymentStatus"].String()
                                 : kind == "Job"            ? status["state"]["phase"].String()
                                                            : "";
  constexpr std::array<std::string_view, 4> kEnds = {"complete", "completed", "failed", "terminated"};
  return std::ranges::count(kEnds, LowerCase(state)) > 0;
}

}  // namespace

Lifecycle ReadLifecycle(const Json& object) {
  const Json spec = object["spec"];
  const Metadata metadata(object["metadata"]);
  Lifecycle lifecycle{.suspended = (SuspendsByRunPolicy(object) ? spec["runPolicy"] : spec)["suspend"].Bool(),
                      .requeued = static_cast<bool>(metadata.labels[kRequeuedLabel]),
                      .managed_by_kueue = metadata.Either("kueue.x-k8s.io/queue-name") ||
                                          spec["managedBy"].String().starts_with("kueue.x-k8s.io/"),
                      .ended = HasEnded(object) || HasEndedByState(object),
                      .deleting = static_cast<bool>(object["metadata"]["deletionTimestamp"])};
  // A count that someone has spoilt must not keep the job from being resumed.
  const std::string_view count = ReadText(metadata.annotations[kRequeuesKey]);
  std::from_chars(count.data(), count.data() + count.size(), lifecycle.requeues);
  lifecycle.requeues = std::clamp(lifecycle.requeues, 0, 1'000'000'000);
  return lifecycle;
}

bool SuspendsByRunPolicy(const Json& object) { return object["apiVersion"].String().starts_with("kubeflow.org/"); }

void AllowSuspension(Group& group) {
  constexpr std::array<std::string_view, 5> kOverruling = {"jobset.x-k8s.io/JobSet", "trainer.kubeflow.org/TrainJob",
                                                           "kubeflow.org/MPIJob", "ray.io/RayJob", "ray.io/RayService"};
  group.lifecycle.suspendable = std::ranges::count(kOverruling, group.links.parent.kind) == 0;
}

std::optional<int> FailuresLeftOfJob(const Json& spec, const Json& status) {
  const auto is_disruption = [](const Json& pattern) { return pattern["type"].String() == "DisruptionTarget"; };
  for (const Json& rule : spec["podFailurePolicy"]["rules"].Items()) {
    if (std::ranges::none_of(rule["onPodConditions"].Items(), is_disruption)) continue;
    if (rule["action"].String() == "Ignore") return std::nullopt;
    if (rule["action"].String() != "Count") return 0;
    break;
  }
  if (const std::optional<int> each = ReadCount(spec["backoffLimitPerIndex"])) return *each == 0 ? each : std::nullopt;
  constexpr int kDefaultBackoffLimit = 6;
  const int failed = ReadCount(status["failed"]).value_or(0);
  return std::max(ReadCount(spec["backoffLimit"]).value_or(kDefaultBackoffLimit) - failed, 0);
}

}  // namespace muster
