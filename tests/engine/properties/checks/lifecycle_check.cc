#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/time_rules.h"
#include "tests/engine/properties/world/describe.h"

namespace muster::properties {
namespace {

bool MaySuspend(const Turn& turn, const std::string& gang) {
  const auto* job = turn.belief.seen().Find<Group>(WorkloadNameOf(gang));
  return job && turn.settings.requeue.suspend && job->lifecycle.suspendable && !job->lifecycle.ended &&
         !job->lifecycle.managed_by_kueue && job->wishes.may_suspend != false;
}

// A reservation's start and a time limit do not wait.
bool HasDeadline(const Evict& evict) {
  return evict.reason == "TimeLimitExceeded" || evict.message.find("reservation ml/") != std::string::npos;
}

class LifecycleCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    for (const Group* job : turn.belief.seen().All<Group>()) {
      if (job->lifecycle.requeued) requeues_[job->ref.name].insert(job->lifecycle.requeues);
    }
    for (const Decision& decision : turn.decisions) {
      if (const auto* suspend = std::get_if<Suspend>(&decision)) NoteSuspension(*suspend);
      if (const auto* resume = std::get_if<Resume>(&decision)) CheckResumption(turn, *resume, journal);
      if (const auto* evict = std::get_if<Evict>(&decision); evict && evict->only_hastens)
        CheckHastening(turn, *evict, journal);
      if (const auto* notice = std::get_if<Notice>(&decision); notice && notice->reason == "TimeLimitNear")
        warned_.insert(NameIn(notice->message));
    }
    for (const Turn::Victim& victim : turn.victims) {
      victim.suspend ? CheckSuspension(turn, victim, journal) : CheckEviction(turn, *victim.pod, journal);
      CheckGrace(turn, victim, journal);
      CheckNotice(turn, victim, journal);
      if (victim.evict->reason == "TimeLimitExceeded" && !warned_.contains(GangOf(*victim.pod)))
        journal.Fail("4 no warning", victim.pod->ref.name + " was stopped at its time limit");
    }
  }

 private:
  void NoteSuspension(const Suspend& suspend) {
    if (suspend.requeues > 0) requeues_[suspend.job.name].insert(suspend.requeues);
    for (const Evict& evict : suspend.pods) suspended_.insert(evict.pod.uid);
  }

  static void CheckSuspension(const Turn& turn, const Turn::Victim& victim, Journal& journal) {
    const std::string gang = GangOf(*victim.pod);
    if (victim.suspend->job.name != WorkloadNameOf(gang) || !MaySuspend(turn, gang))
      journal.Fail("4 may not be suspended", Describe(*victim.suspend));
    if (!turn.belief.GangNamed(gang).staying.empty())
      journal.Fail("4 suspended with pods that should stay", Describe(*victim.suspend));
    if ((victim.suspend->requeues == 0) != (victim.evict->reason == "TimeLimitExceeded"))
      journal.Fail("4 only a time limit is for good", Describe(*victim.suspend));
  }

  // A job that is resumed while its pods are still there counts them as failures.
  void CheckResumption(const Turn& turn, const Resume& resume, Journal& journal) {
    constexpr Duration kStuckAfter = std::chrono::minutes(5);
    journal.Count("resumption");
    if (!requeues_[resume.job.name].contains(resume.requeues))
      journal.Fail("4 resumed what it did not suspend", Describe(resume));
    for (const Pod* pod : turn.belief.seen().All<Pod>()) {
      if (!suspended_.contains(pod->ref.uid) || pod->job->name != resume.job.name) continue;
      if (pod->terminating && turn.now < pod->deletion + kStuckAfter)
        journal.Fail("4 resumed too soon", pod->ref.name + " has yet to go");
    }
  }

  // Its controller counts each evicted pod as a failure, which the watch may not show yet.
  void CheckEviction(const Turn& turn, const Pod& pod, Journal& journal) {
    const std::string gang = GangOf(pod);
    const Lifecycle* job = LifecycleOf(turn.belief.seen(), gang);
    if (!job || !job->failures_left || turn.belief.WasRequeued(pod)) return;
    auto& [failures_left, uncounted] = evicted_[gang];
    if (std::exchange(failures_left, *job->failures_left) != *job->failures_left) uncounted.clear();
    std::erase_if(uncounted, [&](const ObjectRef& ref) {
      const Pod* earlier = turn.belief.seen().FindPod(ref);
      return ref == pod.ref || !earlier || !turn.belief.IsPlaced(*earlier) || !turn.belief.IsLeaving(*earlier) ||
             turn.belief.IsInDoubt(*earlier);
    });
    uncounted.push_back(pod.ref);
    if (std::ssize(uncounted) <= failures_left) return;
    journal.Count("job failed");
    // Suspension would stop the rest of it too, against its budget.
    if (MaySuspend(turn, gang) && !turn.belief.seen().Find<DisruptionBudget>(gang))
      journal.Fail("4 job failed", fmt::format("{} was evicted, though its job could be suspended", pod.ref.name));
  }

  static void CheckHastening(const Turn& turn, const Evict& evict, Journal& journal) {
    journal.Count("grace period cut");
    const Pod* pod = turn.belief.seen().FindPod(evict.pod);
    if (!pod || !pod->terminating || !evict.grace || turn.now + *evict.grace >= pod->deletion)
      journal.Fail("4 hastened in vain", Describe(evict));
  }

  static void CheckGrace(const Turn& turn, const Turn::Victim& victim, Journal& journal) {
    const Duration due = GraceOf(turn.belief.seen(), *victim.pod);
    const Duration given = victim.evict->grace.value_or(victim.pod->grace_period);
    if (victim.evict->reason == "JobRequeued" && turn.belief.WasRequeued(*victim.pod)) return;
    if (given > due || (given < due && !HasDeadline(*victim.evict)))
      journal.Fail("4 wrong grace period", fmt::format("{} is due {}", victim.pod->ref.name, FormatDuration(due)));
  }

  // A whole gang that asks for notice is stopped once that is up, or it has saved a checkpoint.
  static void CheckNotice(const Turn& turn, const Turn::Victim& victim, Journal& journal) {
    const Belief& belief = turn.belief;
    const Pod& pod = *victim.pod;
    if (!WishesOf(pod).notice || pod.phase != PodPhase::kRunning || HasEnded(belief.seen(), pod) ||
        HasDeadline(*victim.evict) || belief.WasRequeued(pod))
      return;
    const Belief::Gang gang = belief.GangNamed(GangOf(pod));
    const auto runs = [&](const Pod* member) { return member->phase == PodPhase::kRunning && !member->terminating; };
    const bool saved = std::ranges::any_of(
        gang.members, [](const Pod* member) { return WishesOf(*member).last_checkpoint.has_value(); });
    if (victim.notice_ends != kNever)
      journal.Count(turn.now < victim.notice_ends ? "notice answered" : "notice ran out");
    // The members that were stopped before it may have left it with nothing to save.
    const auto is_stopped_now = [&](const Pod* member) {
      const auto stop = std::ranges::find(turn.victims, member, &Turn::Victim::pod);
      return stop != turn.victims.end() && stop->notice_ends == victim.notice_ends;
    };
    const auto counts = [&](const Pod* member) {
      return runs(member) && (is_stopped_now(member) || !belief.IsLeaving(*member));
    };
    if (std::ranges::count_if(gang.members, counts) < GangRules(belief.seen(), pod).min_members()) return;
    if (victim.notice_ends == kNever || (turn.now < victim.notice_ends && !saved))
      journal.Fail("4 no notice", pod.ref.name + " was stopped");
  }

  std::map<std::string, std::set<int>> requeues_;  // By workload: those that this leader made or saw.
  std::set<std::string> suspended_;                // Pods' UIDs.
  // By gang: its failures left, and the pods evicted since it had so many.
  std::map<std::string, std::pair<int, std::vector<ObjectRef>>> evicted_;
  std::set<std::string> warned_;
};

}  // namespace

std::unique_ptr<Check> MakeLifecycleCheck() { return std::make_unique<LifecycleCheck>(); }

}  // namespace muster::properties
