#include "tests/engine/properties/world/controllers.h"

#include <algorithm>
#include <utility>

#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {

void Controllers::Submit(Job job) {
  if (job.workload) {
    job.workload->created = api_.now();
    api_.Apply(*job.workload);
  }
  if (job.group) {
    job.group->created = api_.now();
    api_.Apply(*job.group);
  }
  for (const Pod& pod : job.pods) api_.CreatePod(pod);
  KeepBudget(job);
  const std::string name = job.name;
  jobs_.emplace(name, std::move(job));
}

void Controllers::DeletePodsOf(const std::string& job) {
  for (const Pod* pod : api_.state().All<Pod>()) {
    if (GangOf(*pod) == job && !pod->terminating) api_.DeletePod(std::string(pod->ref.name));
  }
}

void Controllers::Cancel(const std::string& job) {
  api_.Edit<Group>(WorkloadNameOf(job), [](Group& workload) { workload.lifecycle.deleting = true; });
  DeletePodsOf(job);
  api_.Remove<Group>(job);
  api_.Remove<DisruptionBudget>(job);
  jobs_.erase(jobs_.find(job));
}

void Controllers::Abandon(const Pod& pod) {
  const std::string name = pod.ref.name;
  if (const auto job = jobs_.find(GangOf(pod)); job != jobs_.end()) {
    for (Pod& own : job->second.pods) {
      if (own.ref.name == name) own.controller_uid.clear();
    }
  }
  api_.DeletePod(name);
}

void Controllers::Act(Dice& dice, int percent) {
  for (const Pod* pod : api_.state().All<Pod>()) {
    if (pod->node_name.empty()) continue;
    const bool over = HasStopped(*pod) || pod->phase == PodPhase::kFailed || !api_.state().Find<Node>(pod->node_name);
    if (!(over || IsDueToSucceed(*pod)) || !dice.Chance(percent)) continue;
    const std::string name = pod->ref.name;
    over ? api_.RemovePod(name) : api_.FinishPod(name, PodPhase::kSucceeded);
  }
  for (const auto& [name, job] : jobs_) {
    if (dice.Chance(percent)) KeepPods(job);
    if (dice.Chance(percent)) KeepBudget(job);
    if (job.checkpoints && dice.Chance(percent)) AnswerNotice(job);
  }
  for (const Group* workload : api_.state().All<Group>()) {
    if (!workload->lifecycle.deleting || !dice.Chance(percent)) continue;
    const auto is_its = [&](const Pod* pod) { return pod->job && pod->job->name == workload->ref.name; };
    if (std::ranges::none_of(api_.state().All<Pod>(), is_its)) api_.Remove<Group>(std::string(workload->ref.name));
  }
}

Time Controllers::NextWake() const {
  Time next = kNever;
  for (const Pod* pod : api_.state().All<Pod>()) next = std::min(next, pod->deletion);
  return next;
}

bool Controllers::HasStopped(const Pod& pod) const {
  if (!pod.terminating) return false;
  const auto job = jobs_.find(GangOf(pod));
  return job == jobs_.end() || !job->second.slow_to_stop || pod.finished() || api_.now() >= pod.deletion;
}

void Controllers::AnswerNotice(const Job& job) {
  for (const Pod* pod : api_.state().All<Pod>()) {
    if (pod->stop_at == kNever || GangOf(*pod) != job.name) continue;
    if (!answered_notices_.emplace(pod->ref.uid, pod->stop_at).second) continue;
    Wishes wishes = WishesOf(*pod);
    wishes.last_checkpoint = api_.now();
    api_.Edit<Pod>(std::string(pod->ref.name),
                   [&](Pod& saved) { saved.wishes = std::make_shared<const Wishes>(wishes); });
  }
}

bool Controllers::IsDueToSucceed(const Pod& pod) const {
  const std::optional<Duration> runtime = WishesOf(pod).max_runtime;
  if (pod.finished() || pod.terminating || !runtime || api_.now() < *pod.scheduled + *runtime) return false;
  const auto job = jobs_.find(GangOf(pod));
  return job != jobs_.end() && !job->second.overruns;
}

void Controllers::KeepPods(const Job& job) {
  const Lifecycle* lifecycle = LifecycleOf(api_.state(), job.name);
  if (lifecycle && lifecycle->ended && job.leaves_pods) return;
  if (lifecycle && (lifecycle->suspended || lifecycle->ended)) return DeletePodsOf(job.name);
  for (const Pod& pod : job.pods) {
    if (!pod.controller_uid.empty() && !api_.state().Find<Pod>(pod.ref.name)) api_.CreatePod(pod);
  }
  const Pod* leader = api_.state().Find<Pod>(job.pods[0].ref.name);
  for (const Pod& pod : job.late_pods) {
    if (!leader || !leader->ready || leader->terminating) {
      api_.DeletePod(pod.ref.name);
    } else if (!api_.state().Find<Pod>(pod.ref.name)) {
      api_.CreatePod(pod);
    }
  }
}

void Controllers::KeepBudget(const Job& job) {
  if (!job.max_unavailable) return;
  int allowed = *job.max_unavailable;
  for (const Pod& own : job.pods) {
    const Pod* pod = api_.state().Find<Pod>(own.ref.name);
    if (!pod || !pod->ready || pod->terminating) allowed = std::max(allowed - 1, 0);
  }
  const auto* budget = api_.state().Find<DisruptionBudget>(job.name);
  if (budget && budget->disruptions_allowed == allowed && budget->disrupted_pods.empty()) return;
  api_.Apply(DisruptionBudget{.ref = {"policy/PodDisruptionBudget", "ml", job.name, job.name},
                              .selector = LabelSelector{{{std::string(kGangLabel), Requirement::Op::kIn, {job.name}}}},
                              .disruptions_allowed = allowed});
}

}  // namespace muster::properties
