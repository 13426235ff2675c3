#include "engine/policies/time_limit.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/gangs/run_time.h"
#include "engine/policies/shared/move.h"

namespace muster {

void EnforceTimeLimit(Cluster& cluster, Gang& gang, const PlanSink& apply) {
  constexpr Duration kLongestWarning = std::chrono::minutes(15);
  constexpr Duration kRetry = std::chrono::seconds(30);
  if (gang.started == kNever) {
    gang.warned_of_limit = kNever;
    gang.told_of_budget = false;
    return;
  }
  // A job does not get out of its limit by naming another queue while it runs.
  const QueueNode* first_queue =
      gang.started_in == gang.queue->name ? nullptr : cluster.ledger.queues().Find(gang.started_in);
  const bool left_its_limit = first_queue && first_queue->max_runtime &&
                              (!gang.queue->max_runtime || first_queue->max_runtime < gang.queue->max_runtime);
  const QueueNode& queue = left_its_limit ? *first_queue : *gang.queue;
  if (!queue.max_runtime || gang.terms.ended) return;
  const Duration limit = *queue.max_runtime;
  const Duration warning = std::min(limit / 10, kLongestWarning);
  const Member& first = **std::ranges::find_if(gang.members, &Member::bound);
  // Its notice comes out of its time, as the limit is when it is stopped.
  const Duration notice = std::min(NoticeOf(first, cluster.settings), limit / 2);
  const Time warns = gang.started + limit - notice - warning;
  if (cluster.now < warns) {
    gang.warned_of_limit = kNever;
    return cluster.cache.TouchAt(gang, warns);
  }
  // A limit that is new to the job leaves it its warning. A new leader gives it no more time.
  const bool unwarned = gang.warned_of_limit == kNever;
  if (unwarned) gang.warned_of_limit = cluster.resumed && cluster.now > warns + kRetry ? cluster.now : warns;
  const Time stops = gang.warned_of_limit + warning;
  const Time end = stops + notice;

  const std::string allowed = fmt::format("the {} that queue {} allows", FormatDuration(limit), queue.name);
  if (unwarned) {
    const std::string message =
        fmt::format("By {}, {} will have run for {}, and will be stopped", FormatTime(end), gang.Title(), allowed);
    for (ObjectRef& ref : gang.Representatives())
      apply(PlanToReport(Notice{std::move(ref), true, "TimeLimitNear", message}));
  }
  if (cluster.now < stops) return cluster.cache.TouchAt(gang, stops);

  Plan plan = PlanToEvictWhole(gang, "TimeLimitExceeded", "It has run for " + allowed);
  plan.for_good = true;
  plan.gone_by = std::max(end, cluster.now) + GraceOf(first);
  if (!apply(std::move(plan))) {
    const bool by_budget = !EvictionLimits::Allowance(cluster.eviction_limits).Covers(BoundMembersOf(gang));
    if (by_budget && !std::exchange(gang.told_of_budget, true)) {
      apply(PlanToReport(
          Notice{first.pod.ref, true, "TimeLimitBlocked",
                 fmt::format("It has run for {}, but a PodDisruptionBudget keeps it from being stopped", allowed)}));
    }
    return cluster.cache.TouchAt(gang, cluster.now + kRetry);
  }
  for (const Member* member : gang.members) {
    if (const uint64_t job = JobHashOf(*member); job != 0 && cluster.history.TimedOutAt(job) != limit)
      cluster.history.NoteTimedOut(job, limit);
  }
}

}  // namespace muster
