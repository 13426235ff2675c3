#include "engine/apply/requeuer.h"

#include <algorithm>
#include <utility>

namespace muster {

namespace {

constexpr Duration kSuspendAgainAfter = std::chrono::seconds(2);
// For a controller to delete another pod, and for a write to show in the watch.
constexpr Duration kPatienceWithJob = std::chrono::minutes(1);

std::string KeyOfJob(const ObjectRef& job) { return job.Key() + '/' + job.uid; }

}  // namespace

void Requeuer::Begin(GroupRecord& job, EvictionBatch batch) {
  const auto [known, is_new] = requeues_.try_emplace(KeyOfJob(job.group->ref), Requeue{job.group->ref});
  Requeue& requeue = known->second;
  const bool under_way = !is_new && requeue.step != Requeue::Step::kResumed;
  if (!under_way) {
    const Lifecycle& lifecycle = *job.lifecycle();
    const bool was_begun = is_new && lifecycle.requeued && lifecycle.suspended;
    requeue = {job.group->ref,
               batch[0].for_good ? 0 : std::max(requeue.count, lifecycle.requeues) + (was_begun ? 0 : 1)};
  }
  for (PendingEviction& pending : batch) {
    requeue.pods.push_back(pending.evict.pod);
    requeue.running.push_back(std::move(pending));
  }
  SetStopping(requeue.job, true);
  if (!under_way) Send(requeue);
}

void Requeuer::Send(Requeue& requeue) {
  Suspend suspend{.job = requeue.job, .requeues = requeue.count};
  suspend.pods.reserve(requeue.running.size());
  for (const PendingEviction& pending : requeue.running) suspend.pods.push_back(pending.evict);
  decisions_.emplace_back(std::move(suspend));
  requeue.step = Requeue::Step::kSent;
  requeue.due = kNever;
}

void Requeuer::Answered(const ObjectRef& job, SuspensionOutcome outcome) {
  const auto found = requeues_.find(KeyOfJob(job));
  if (found == requeues_.end() || found->second.step != Requeue::Step::kSent) return;
  Requeue& requeue = found->second;
  if (outcome == SuspensionOutcome::kAccepted) {
    requeue.step = Requeue::Step::kDraining;
    requeue.due = cluster_.now + kPatienceWithJob;
  } else if (outcome == SuspensionOutcome::kUnknown) {
    requeue.step = Requeue::Step::kUnanswered;
    requeue.due = cluster_.now + kSuspendAgainAfter;
  } else {
    // Should an earlier attempt have been applied after all, the job's label will show it.
    std::ranges::move(
        requeue.running,
        std::back_inserter(outcome == SuspensionOutcome::kRefused ? fallout_.refused : fallout_.unsuspended));
    SetStopping(job, false);
    requeues_.erase(found);
  }
}

Requeuer::Fallout Requeuer::Tick() {
  for (auto next = requeues_.begin(); next != requeues_.end();)
    next = Advance(next->second) ? std::next(next) : requeues_.erase(next);
  for (const auto& [key, job] : cluster_.cache.requeued()) {
    if (!requeues_.contains(KeyOfJob(job->group->ref))) TakeOver(*job);
  }
  return std::exchange(fallout_, {});
}

void Requeuer::TakeOver(GroupRecord& job) {
  const Lifecycle& lifecycle = *job.lifecycle();
  Requeue& requeue = requeues_[KeyOfJob(job.group->ref)] = {.job = job.group->ref,
                                                            .count = std::max(lifecycle.requeues, 1),
                                                            .step = Requeue::Step::kDraining,
                                                            .due = cluster_.now + kPatienceWithJob};
  // If its user has resumed it, only the label is left to remove.
  for (Member* member : lifecycle.suspended && !lifecycle.managed_by_kueue ? PodsUnder(job) : std::vector<Member*>()) {
    requeue.pods.push_back(member->pod.ref);
    if (!member->ours || !member->placed || member->eviction != Member::Eviction::kNone) continue;
    member->eviction = Member::Eviction::kSent;
    member->keeps_place = false;
    member->leaving_since = std::min(member->leaving_since, cluster_.now);
    member->gone_by = cluster_.now + GraceOf(*member);
    cluster_.cache.UpdateLeaving(*member);
    cluster_.cache.Touch(*member->gang);
    requeue.running.push_back({{member->pod.ref, "JobRequeued", "Its job is suspended, and did not delete it"}});
  }
  Advance(requeue);
}

bool Requeuer::Advance(Requeue& requeue) {
  const GroupRecord* job = Find(requeue.job);
  switch (requeue.step) {
    case Requeue::Step::kSent:
      return true;
    case Requeue::Step::kUnanswered:
      if (cluster_.now >= requeue.due) Send(requeue);
      return true;
    case Requeue::Step::kDraining:
      return Drain(requeue);
    case Requeue::Step::kResumed:
      break;
  }
  if (!job || job->lifecycle()->requeues > requeue.count) return false;
  // The watch may not even have shown the suspension yet.
  if (!job->lifecycle()->requeued) return job->lifecycle()->requeues < requeue.count && cluster_.now < requeue.due;
  if (cluster_.now < requeue.due) return true;
  decisions_.emplace_back(Resume{requeue.job, requeue.count});
  requeue.due = cluster_.now + kPatienceWithJob;
  return true;
}

bool Requeuer::Drain(Requeue& requeue) {
  const size_t deleted = std::erase_if(requeue.running, [this](const PendingEviction& pending) {
    Member* member = cluster_.cache.Find(pending.evict.pod);
    if (member && member->placed && !member->pod.terminating) return false;
    cluster_.eviction_limits.NoteAnswered(pending.evict.pod.uid);
    return true;
  });
  const bool overdue = deleted == 0 && cluster_.now >= requeue.due;
  if (deleted > 0 || overdue) requeue.due = cluster_.now + kPatienceWithJob;
  if (overdue) std::ranges::move(std::exchange(requeue.running, {}), std::back_inserter(fallout_.lingering));

  std::erase_if(requeue.pods, [this](const ObjectRef& pod) { return HasGone(pod); });
  // After a suspension that was long unanswered, a pod that is yet to be deleted can be past its time to drain.
  if (!requeue.pods.empty() || !requeue.running.empty()) return true;
  // Those that never ran, or went for another cause, must go too: its controller would take them for its own.
  const GroupRecord* job = Find(requeue.job);
  if (job && job->lifecycle()->suspended && !overdue) {
    const auto remains = [this](const Member* member) { return member->pending() || !HasGone(member->pod.ref); };
    if (std::ranges::any_of(PodsUnder(*job), remains)) return true;
  }

  SetStopping(requeue.job, false);
  if (requeue.count == 0) return false;
  decisions_.emplace_back(Resume{requeue.job, requeue.count});
  requeue.step = Requeue::Step::kResumed;
  requeue.due = cluster_.now + kPatienceWithJob;
  return true;
}

// One that has stopped but is still listed would count as a failure. One that is stuck must not keep its job for ever.
bool Requeuer::HasGone(const ObjectRef& pod) const {
  const Member* member = cluster_.cache.Find(pod);
  if (!member) return true;
  if (!member->pod.terminating) return !member->Draining(cluster_.now);
  return member->pod.deletion == kNever ? !member->Draining(cluster_.now)
                                        : cluster_.now >= member->pod.deletion + Member::kDrainMargin;
}

GroupRecord* Requeuer::Find(const ObjectRef& job) const {
  GroupRecord* record = cluster_.cache.FindRecord(job);
  return record && record->group && record->group->ref.uid == job.uid ? record : nullptr;
}

void Requeuer::SetStopping(const ObjectRef& job, bool stopping) {
  GroupRecord* record = Find(job);
  if (record && std::exchange(record->stopping, stopping) != stopping) cluster_.cache.TouchJob(*record);
}

Time Requeuer::NextWake() const {
  Time next = kNever;
  for (const auto& [key, requeue] : requeues_) next = std::min(next, requeue.due);
  return next;
}

}  // namespace muster
