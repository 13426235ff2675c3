#include "engine/policies/time_limit.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/gangs/run_time.h"

namespace muster {

void EnforceTimeLimit(Cluster& cluster, Gang& gang, const PlanSink& apply) {
  constexpr Duration kLongestWarning = std::chrono::minutes(15);
  constexpr Duration kRetry = std::chrono::seconds(30);
  if (gang.started == kNever) gang.warned_of_limit = false;
  if (gang.started == kNever || !gang.queue->max_runtime || gang.terms.ended) return;

  const Duration limit = *gang.queue->max_runtime;
  const Duration warning = std::min(limit / 10, kLongestWarning);
  const Member& first = **std::ranges::find_if(gang.members, &Member::bound);
  // Its notice comes out of its time, as the limit is when it is stopped.
  const Duration notice = std::min(NoticeOf(first, cluster.settings), limit / 2);
  const Time end = gang.started + limit;
  const Time stops = end - notice;
  if (cluster.now < stops - warning) {
    gang.warned_of_limit = false;
    return cluster.cache.TouchAt(gang, stops - warning);
  }

  const std::string allowed = fmt::format("the {} that queue {} allows", FormatDuration(limit), gang.queue->name);
  if (!std::exchange(gang.warned_of_limit, true)) {
    const std::string message =
        fmt::format("By {}, {} will have run for {}, and will be stopped", FormatTime(end), gang.Title(), allowed);
    for (ObjectRef& ref : gang.Representatives())
      apply(PlanToReport(Notice{std::move(ref), true, "TimeLimitNear", message}));
  }
  if (cluster.now < stops) return cluster.cache.TouchAt(gang, stops);

  Plan plan = PlanToEvictWhole(gang, "TimeLimitExceeded", "It has run for " + allowed);
  plan.for_good = true;
  plan.gone_by = std::max(end, cluster.now) + GraceOf(first);
  if (!apply(std::move(plan))) return cluster.cache.TouchAt(gang, cluster.now + kRetry);
  for (const Member* member : gang.members) {
    if (const uint64_t job = JobHashOf(*member); job != 0 && cluster.history.TimedOutAt(job) != limit)
      cluster.history.NoteTimedOut(job, limit);
  }
}

}  // namespace muster
