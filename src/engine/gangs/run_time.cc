#include "engine/gangs/run_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace muster {

namespace {

JobSorts SortsOfGang(const Gang& gang) {
  const Member& largest =
      **std::ranges::max_element(gang.members, {}, [](const Member* member) { return member->shape().gpu_milli; });
  const ObjectRef& ref = largest.job ? largest.job->ref : gang.group ? gang.group->ref : largest.pod.ref;
  const auto shape = static_cast<uint64_t>(largest.shape().gpu_milli) << 24 | gang.spec.min_members();
  return SortsOf({.user = gang.wishes().user.empty() ? ref.ns : gang.wishes().user,
                  .queue = gang.queue->name,
                  .name = ref.name,
                  .shape = shape});
}

// A gang is served as if it had come at the time when (wait / run time)^3 x GPUs reaches 1. That time is
// known when it arrives, so gangs keep their order; and it is bounded, so nobody starves.
Duration ThroughputHandicap(const Gang& gang, Duration run_time) {
  constexpr Duration kLongest = std::chrono::days(7);
  int64_t milli = 0;
  for (const Member* member : gang.wait->required) milli += member->shape().gpu_milli;
  const double gpus = std::max(static_cast<double>(milli) / kWholeGpu, 1.0);

  return std::min(std::chrono::duration_cast<Duration>(run_time / std::cbrt(gpus)), kLongest);
}

// For a run that began under an earlier leader: members that have succeeded were part of it if they ran beside it.
void IncludeFinishedMembers(Gang& gang) {
  for (const Member* member : gang.members | std::views::reverse) {
    const Pod& pod = member->pod;
    if (pod.phase != PodPhase::kSucceeded || member->of_earlier_run || !pod.scheduled) continue;
    if (pod.finished_at != kNever && pod.finished_at > gang.started)
      gang.started = std::min(gang.started, *pod.scheduled);
  }
}

}  // namespace

void DeriveRunTime(Cluster& cluster, Gang& gang) {
  Terms& terms = gang.terms;
  const QueueNode& queue = *gang.queue;
  terms.max_runtime = gang.wishes().max_runtime ? gang.wishes().max_runtime : queue.default_runtime;
  if (queue.max_runtime)
    terms.max_runtime = std::min(*queue.max_runtime, terms.max_runtime.value_or(*queue.max_runtime));
  terms.expected_runtime = terms.max_runtime;

  NoteEndOfRun(cluster, gang);
  if (gang.members.empty() || !gang.members[0]->ours) return;
  const bool begins = gang.started == kNever && gang.bound > 0;
  if (begins) {
    gang.sorts = SortsOfGang(gang);
    gang.started_in = queue.name;
  }
  for (const Member* member : gang.members) {
    if (member->bound()) gang.started = std::min(gang.started, member->since);
  }
  if (begins && !cluster.resumed) IncludeFinishedMembers(gang);
  if (!gang.wait) return;

  constexpr int kGuessDiscount = 4;
  Duration likely = terms.max_runtime.value_or(Duration(std::chrono::hours(1)) / kGuessDiscount);
  // A queue's limit is only a bound, and history may know better.
  if (!gang.wishes().max_runtime && !queue.default_runtime && !cluster.history.empty()) {
    if (const auto guess = cluster.history.Guess(SortsOfGang(gang), Duration{0})) {
      // Backfill goes by the long end of the guess: one job that outlasts it keeps a whole gang waiting.
      terms.expected_runtime = std::min(guess->most, terms.max_runtime.value_or(guess->most));
      // A guess often puts two jobs in the wrong order, so it weighs less than what a job declares.
      likely = std::min(guess->likely, *terms.expected_runtime) / kGuessDiscount;
    }
  }
  if (queue.order.value_or(cluster.settings.order) == QueueOrder::kThroughput)
    gang.rank.handicap = ThroughputHandicap(gang, likely);
}

void NoteEndOfRun(Cluster& cluster, Gang& gang) {
  if (gang.started == kNever) return;
  const auto runs = [](const Member* member) { return member->bound(); };
  if (!gang.terms.ended && std::ranges::any_of(gang.members, runs)) return;
  const auto is_stopped = [](const Member* member) { return member->eviction != Member::Eviction::kNone; };
  const bool was_stopped = !gang.terms.ended && std::ranges::any_of(gang.members, is_stopped);
  if (!std::exchange(gang.learnt_from, gang.terms.ended) && !was_stopped && cluster.resumed)
    cluster.history.Learn(gang.sorts, cluster.now - gang.started);
  gang.started = kNever;
}

std::optional<RunTimeGuess> GuessRunTime(const Cluster& cluster, const Gang& gang) {
  if (gang.started == kNever) return cluster.history.Guess(SortsOfGang(gang), Duration{0});
  return cluster.history.Guess(gang.sorts, cluster.now - gang.started);
}

Time ExpectedEnd(const Cluster& cluster, const Member& member) {
  const Gang& gang = *member.gang;
  const Time declared = gang.DeclaredEnd(member);
  if (gang.wishes().max_runtime || gang.queue->default_runtime || gang.started == kNever) return declared;
  const std::optional<RunTimeGuess> guess = GuessRunTime(cluster, gang);
  return guess ? std::min(gang.started + guess->likely, declared) : declared;
}

uint64_t JobHashOf(const Member& member) {
  const bool has_job = member.job && member.job->group;
  const std::string& uid = has_job ? member.job->group->ref.uid : member.pod.controller_uid;
  if (uid.empty()) return 0;
  return StableHashOf(member.pod.membership ? member.pod.membership->instance : "", StableHashOf(uid));
}

std::string HistoryNameFor(const Settings& settings) {
  if (settings.node_pool.requirements.empty()) return settings.scheduler_names.front();
  uint64_t pool = 0;
  for (const Requirement& requirement : settings.node_pool.requirements) {
    pool = StableHashOf(requirement.key, pool + static_cast<uint64_t>(requirement.op));
    for (const std::string& value : requirement.values) pool = StableHashOf(value, pool);
  }
  return fmt::format("{}-{:08x}", settings.scheduler_names.front(), pool >> 32);
}

}  // namespace muster
