#include <fmt/format.h>

#include <algorithm>

#include "objects/workloads/lifecycle.h"
#include "objects/writes/patch.h"

namespace muster {
namespace {

boost::json::object SuspendingPatch(const Json& job, bool suspend) {
  boost::json::object patch;
  boost::json::object& spec = patch["spec"].emplace_object();
  (SuspendsByRunPolicy(job) ? spec["runPolicy"].emplace_object() : spec)["suspend"] = suspend;
  return patch;
}

// Muster sets the field and its label in one write. Whoever else manages the field has therefore set it since.
bool SuspendedByAnother(const Json& job) {
  return std::ranges::any_of(job["metadata"]["managedFields"].Items(), [&](const Json& manager) {
    const Json fields = manager["fieldsV1"];
    const Json spec = SuspendsByRunPolicy(job) ? fields["f:spec"]["f:runPolicy"] : fields["f:spec"];
    return spec["f:suspend"] && !fields["f:metadata"]["f:labels"][fmt::format("f:{}", kRequeuedLabel)];
  });
}

Change SuspendJob(const Json& job, int requeues) {
  const Lifecycle lifecycle = ReadLifecycle(job);
  if (lifecycle.managed_by_kueue) return {.need = Change::Need::kImpossible, .why = "Kueue manages it"};
  if (lifecycle.suspended || lifecycle.ended || (requeues > 0 && lifecycle.requeues >= requeues)) return {};

  boost::json::object patch = SuspendingPatch(job, true);
  boost::json::object& metadata = patch["metadata"].emplace_object();
  boost::json::object labels{{kRequeuedLabel, nullptr}, {kTimedOutLabel, nullptr}};
  labels[requeues > 0 ? kRequeuedLabel : kTimedOutLabel] = "true";
  metadata["labels"] = std::move(labels);
  if (requeues > 0) metadata["annotations"].emplace_object()[kRequeuesKey] = fmt::to_string(requeues);
  return GuardedPatch(job, std::move(patch));
}

Change ResumeJob(const Json& job, int requeues) {
  const Lifecycle lifecycle = ReadLifecycle(job);
  if (!lifecycle.requeued || lifecycle.requeues > requeues) return {};
  const bool resumes = lifecycle.suspended && !lifecycle.managed_by_kueue && !SuspendedByAnother(job);
  boost::json::object patch = resumes ? SuspendingPatch(job, false) : boost::json::object();
  patch["metadata"].emplace_object()["labels"].emplace_object()[kRequeuedLabel] = nullptr;
  return GuardedPatch(job, std::move(patch));
}

}  // namespace

Amendment AmendmentFor(const Suspend& suspend, Time /*now*/) {
  return {suspend.job, [requeues = suspend.requeues](const Json& job) { return SuspendJob(job, requeues); }};
}

Amendment AmendmentFor(const Resume& resume, Time /*now*/) {
  return {resume.job, [requeues = resume.requeues](const Json& job) { return ResumeJob(job, requeues); }};
}

}  // namespace muster
