#include "engine/gangs/job.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/gangs/gang.h"

namespace muster {

namespace {

void AddPodsUnder(const GroupRecord& job, int depth, std::vector<Member*>& pods) {
  for (const auto& [serial, member] : job.pods) pods.push_back(member);
  if (depth == kMostOwners) return;
  for (const auto& [key, child] : job.children) AddPodsUnder(*child, depth + 1, pods);
}

Duration WithinCap(const Member& member, Duration wanted) {
  return std::min(wanted, member.gang->queue->max_grace_period.value_or(wanted));
}

}  // namespace

bool IsSuspendedByOthers(GroupRecord* job) {
  const GroupRecord* top = TopmostOwner(job, [](const GroupRecord& each) { return !each.group->status; });
  return top && top->lifecycle()->suspended && !OwnerBeingRequeued(job);
}

std::vector<Member*> PodsUnder(const GroupRecord& job) {
  std::vector<Member*> pods;
  AddPodsUnder(job, 1, pods);
  return pods;
}

Suspendable SuspendableOwnerOf(const Member& member, const Settings& settings) {
  if (!member.ours) return {};
  if (!member.job || HasEnded(member.job)) return {.why_not = "it has no running job"};
  if (!settings.requeue.suspend) return {.why_not = "requeue.suspend is false in Muster's settings"};
  if (member.pod.labels.Find("kueue.x-k8s.io/podset") ||
      TopmostOwner(member.job, [](const GroupRecord& each) { return each.lifecycle()->managed_by_kueue; }))
    return {.why_not = "Kueue manages it"};
  if (member.gang->wishes().may_suspend == false ||
      TopmostOwner(member.job, [](const GroupRecord& each) { return each.group->wishes.may_suspend == false; }))
    return {.why_not = "it has muster.dev/suspendable: false"};
  GroupRecord* owner = TopmostOwner(member.job, [](const GroupRecord& each) { return each.lifecycle()->suspendable; });
  return owner ? Suspendable{owner} : Suspendable{.why_not = "Muster sees no owner of it that has a suspend field"};
}

std::string EvictionWarning(const GroupRecord& job, std::string_view why_not_suspended) {
  const std::string& kind = job.ref.kind;
  return fmt::format("Eviction fails {} {}, which is not suspended instead because {}. To prevent that, {}",
                     kind.substr(kind.find('/') + 1), job.ref.name, why_not_suspended,
                     kind.starts_with("kubeflow.org/")
                         ? "give its replicas restartPolicy: OnFailure, as this kind has no podFailurePolicy"
                         : "give its Job podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: "
                           "DisruptionTarget}]}]}");
}

Duration NoticeOf(const Member& member, const Settings& settings) {
  return WithinCap(member, std::min(member.gang->wishes().notice.value_or(Duration{0}), settings.requeue.max_notice));
}

Duration GraceOf(const Member& member) { return WithinCap(member, member.pod.grace_period); }

}  // namespace muster
