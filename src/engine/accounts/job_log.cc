#include "engine/accounts/job_log.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/accounts/meter.h"

namespace muster {
namespace {

bool IsInRun(const Member* member) { return member->ours && !member->logged; }
bool HasStarted(const Member* member) { return member->metering != Member::Metering::kNotYet; }

// The workload that made it, or else its PodGroup, or else its pod. Its first pod's UID tells one run from the next.
std::shared_ptr<JobRecord> BeginRecord(const Gang& gang, const Member& first) {
  const GroupRecord* owner = gang.group ? TopmostOwner(first.job, [](const GroupRecord&) { return true; }) : nullptr;
  const ObjectRef& ref = owner ? owner->ref : gang.group ? gang.group->ref : first.pod.ref;
  return std::make_shared<JobRecord>(
      JobRecord{.ref = {ref.kind, ref.ns, ref.name, first.pod.ref.uid}, .user = ChargedUserOf(first)});
}

// What the pods of a run show at one moment.
struct RunCensus {
  void Add(const Member& member, Time now) {
    const Pod& pod = member.pod;
    first_created = std::min(first_created, pod.created);
    if (HasStarted(&member)) first_bound = std::min(first_bound, pod.scheduled.value_or(BoundAt(member, now)));
    if (pod.finished_at != kNever) last_finished = std::max(last_finished, std::min(pod.finished_at, now));
    unfinished += pod.finished() ? 0 : 1;
    untimed += pod.finished_at == kNever ? 1 : 0;
    succeeded += pod.phase == PodPhase::kSucceeded && !pod.terminating ? 1 : 0;
    failed += pod.phase == PodPhase::kFailed && !pod.terminating ? 1 : 0;
    evicted |= member.eviction != Member::Eviction::kNone;
  }

  Time first_created = kNever;
  Time first_bound = kNever;
  Time last_finished;
  int unfinished = 0;
  int untimed = 0;
  int succeeded = 0;
  int failed = 0;
  bool evicted = false;
};

// Takes the size of the pods that pass the test, if that is the largest yet.
template <typename Test>
void RaiseSize(const Gang& gang, JobRecord& job, Test counts) {
  int pods = 0;
  int64_t milli = 0;
  JobRecord::PodSize largest;
  const UsageLine* line = nullptr;
  for (const Member* member : gang.members) {
    if (!IsInRun(member) || !counts(member)) continue;
    const Shape& shape = member->shape();
    const JobRecord::PodSize size{HasStarted(member) ? member->charged_milli : shape.gpu_milli, shape.Request(kCpuId),
                                  shape.Request(kMemoryId)};
    ++pods;
    milli += size.gpu_milli;
    if (member->usage_line) line = member->usage_line;
    if (std::tie(size.gpu_milli, size.cpu, size.memory) > std::tie(largest.gpu_milli, largest.cpu, largest.memory))
      largest = size;
  }
  if (std::pair(milli, pods) <= std::pair(job.gpu_milli, job.pods)) return;
  job.pods = pods;
  job.gpu_milli = milli;
  job.largest_pod = largest;
  if (line) job.gpu_model = line->key->model;
}

JobRecord::State StateOf(const Gang& gang, const RunCensus& pods) {
  using enum JobRecord::State;
  const bool over = gang.terms.ended || pods.unfinished == 0;
  if (over && pods.succeeded > 0 && (pods.failed == 0 || pods.succeeded >= gang.spec.min_members())) return kSucceeded;
  if (gang.account->stopped) return kStopped;
  if (over && pods.failed > 0) return kFailed;
  return gang.terms.ended ? kEnded : kDeleted;
}

}  // namespace

std::shared_ptr<const JobRecord> JobLog::Follow(Gang& gang) {
  GangAccount& account = *gang.account;
  if (std::ranges::any_of(gang.members, IsInRun)) {
    // The pods that an ended job leaves or makes are no new run.
    const bool left_over = gang.terms.ended && !account.job && cluster_.resumed;
    if (!left_over && !Observe(gang)) return nullptr;
  } else if (!account.job || gang.vacancies) {
    return nullptr;
  }
  for (Member* member : gang.members) member->logged = true;
  account.stopped = false;
  std::shared_ptr<JobRecord> job = std::exchange(account.job, nullptr);
  if (!job || std::exchange(account.requeued, false)) return nullptr;
  if (job->ended == kNever) job->ended = cluster_.now;
  return job;
}

// True if the run is over.
bool JobLog::Observe(Gang& gang) {
  GangAccount& account = *gang.account;
  const Member& first = **std::ranges::find_if(gang.members, IsInRun);
  const bool is_new = !account.job;
  if (is_new) account.job = BeginRecord(gang, first);
  JobRecord& job = *account.job;
  RunCensus pods;
  for (const Member* member : gang.members) {
    if (IsInRun(member)) pods.Add(*member, cluster_.now);
  }

  if (is_new || pods.unfinished > 0) {
    job.queue = gang.queue->name;
    job.max_runtime = gang.wishes().max_runtime;
  }
  if (is_new || (pods.unfinished > 0 && !gang.terms.ended))
    job.priority = gang.terms.ended ? first.pod.priority : gang.rank.priority;
  job.submitted = std::min(job.submitted, gang.rank.created);
  const auto was_requeued = [](const GroupRecord& owner) { return owner.lifecycle()->requeues > 0; };
  if (const GroupRecord* owner = TopmostOwner(first.job, was_requeued)) job.requeues = owner->lifecycle()->requeues;

  if (job.started == kNever && pods.first_bound != kNever) {
    job.started = pods.first_bound;
    job.pods = 0;
    job.gpu_milli = 0;
    // Only a gang that this leader has seen waiting.
    if (!is_new) CountWait(job.queue, job.started - pods.first_created);
  }
  if (job.started == kNever) {
    RaiseSize(gang, job, [](const Member*) { return true; });
  } else if (job.pods == 0 && account.running == 0) {
    RaiseSize(gang, job, HasStarted);
  } else {
    RaiseSize(gang, job, [](const Member* member) { return member->metering == Member::Metering::kRunning; });
  }

  account.stopped = pods.evicted || (account.stopped && !gang.was_whole);
  account.requeued = OwnerBeingRequeued(first.job) != nullptr;
  job.state = StateOf(gang, pods);
  // A workload may have more pods to come, and says itself when it has ended.
  const bool has_workload = gang.group && first.job && first.job->group;
  const bool over = gang.terms.ended || (pods.unfinished == 0 && !has_workload);
  if (pods.unfinished > 0 && !over) {
    job.ended = kNever;
  } else if (is_new || job.ended == kNever) {
    // Of a job that was over when it was first seen, only its pods can say when.
    job.ended = pods.untimed == 0 || (is_new && !cluster_.resumed) ? pods.last_finished : cluster_.now;
  }
  return over;
}

void JobLog::CountWait(const std::string& queue, Duration wait) {
  const double seconds = std::max(std::chrono::duration<double>(wait).count(), 0.0);
  UsageTotals::Waits& waits = waits_[queue];
  const auto& bounds = UsageTotals::kWaitBounds;
  ++waits.counts[std::ranges::count_if(bounds, [seconds](int bound) { return bound < seconds; })];
  waits.seconds += seconds;
}

const std::map<std::string, UsageTotals::Waits>& JobLog::Waits() {
  std::erase_if(waits_, [this](const auto& item) { return !cluster_.ledger.queues().Find(item.first); });
  return waits_;
}

}  // namespace muster
