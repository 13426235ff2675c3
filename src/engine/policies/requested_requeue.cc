#include "engine/policies/requested_requeue.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace muster {

void RequeueOnRequest(Cluster& cluster, Gang& gang, const PlanSink& apply) {
  constexpr Duration kRetry = std::chrono::seconds(30);
  constexpr Duration kPrecision = std::chrono::seconds(1);  // Of the time at which a pod was bound.
  if (!gang.wishes().requeue || gang.terms.ended) return;
  const Time asked = *gang.wishes().requeue;
  // Nothing would create a bare pod again.
  const auto is_meant = [&](const Member* member) {
    return member->ours && member->bound() && !member->pod.controller_uid.empty() &&
           member->pod.scheduled.value_or(member->since) < asked + kPrecision;
  };
  const auto first = std::ranges::find_if(gang.members, is_meant);
  if (first == gang.members.end()) return;
  if (cluster.now < asked + kPrecision) return cluster.cache.TouchAt(gang, asked + kPrecision);
  if (!cluster.resumed) return cluster.cache.TouchAt(gang, cluster.now + kPrecision);

  Plan plan;
  plan.breaks_minimums = true;
  const auto add = [&](Member* member) {
    if (is_meant(member)) plan.evictions.push_back({member, "RequeueRequested", "Its job is requeued on request"});
  };
  std::ranges::for_each(gang.members, add);
  // A job of several gangs can be suspended only if all of it goes at once.
  if (const GroupRecord* job = (*first)->job; job && job->group && job->group->wishes.requeue >= asked) {
    for (const auto& [serial, member] : job->pods) {
      if (member->gang && member->gang != &gang && member->gang->queue) add(member);
    }
  }
  if (gang.hold) plan.displaced.push_back(gang.hold);
  if (!apply(std::move(plan))) cluster.cache.TouchAt(gang, cluster.now + kRetry);
}

}  // namespace muster
