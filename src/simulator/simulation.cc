#include "simulator/simulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

namespace muster {

Simulation::Simulation(Options options)
    : options_(std::move(options)), engine_(options_.settings), now_(options_.start) {
  engine_.KeepAccounts();
}

// Fixed in width, so that UIDs sort in the order of creation.
std::string Simulation::NewUid() { return fmt::format("sim-{:010}", ++uids_); }

void Simulation::Publish(const Object& object) {
  budgets_stale_ = true;
  if (unheard_) {
    unheard_->insert_or_assign(RefOf(object).Key(), std::pair(object, true));
    return;
  }
  engine_.Set(object);
  engine_has_news_ = true;
}

void Simulation::PublishRemoval(const Object& object) {
  budgets_stale_ = true;
  if (unheard_) {
    // Under a key of its own, which sorts first, as its name may be used again before the engine hears.
    unheard_->erase(RefOf(object).Key());
    unheard_->insert_or_assign(' ' + RefOf(object).uid, std::pair(object, false));
    return;
  }
  engine_.Remove(object);
  engine_has_news_ = true;
}

void Simulation::Set(Object object) {
  if (Pod* pod = std::get_if<Pod>(&object)) return SetPod(std::move(*pod));
  const std::string key = RefOf(object).Key();
  if (std::holds_alternative<DisruptionBudget>(object)) budgets_[key].reset();
  const Object& stored = objects_.insert_or_assign(key, std::move(object)).first->second;
  Publish(stored);
  claims_.Track(stored);
}

void Simulation::SetPod(Pod pod) {
  if (pod.phase == PodPhase::kPending) StartIfBound(pod);
  claims_.Generate(pod);
  if (pod.finished()) claims_.Release(pod.ref);
  const std::string path = pod.ref.Path();
  Publish(pods_.insert_or_assign(path, std::move(pod)).first->second);
}

void Simulation::SetBudgetRule(const ObjectRef& budget, BudgetRule rule) {
  budgets_.at(budget.Key()) = rule;
  budgets_stale_ = true;
}

void Simulation::Remove(const ObjectRef& ref) {
  if (ref.kind == "Pod") {
    if (const auto pod = pods_.find(ref.Path()); pod != pods_.end()) RemovePod(pod);
  } else if (const auto entry = objects_.extract(ref.Key())) {
    budgets_.erase(entry.key());
    queue_statuses_.erase(entry.key());
    PublishRemoval(entry.mapped());
    if (std::holds_alternative<Group>(entry.mapped())) claims_.Release(RefOf(entry.mapped()));
  }
}

void Simulation::RemovePod(PodsByPath::iterator pod) {
  const Object gone = std::move(pods_.extract(pod).mapped());
  PublishRemoval(gone);
  claims_.Release(RefOf(gone));
  if (options_.on_pod_gone) options_.on_pod_gone(std::get<Pod>(gone));
}

void Simulation::DeletePod(const std::string& path) {
  const auto pod = pods_.find(path);
  if (pod == pods_.end()) return;
  if (pod->second.node_name.empty() || pod->second.finished()) return RemovePod(pod);
  Terminate(pod->second);
}

void Simulation::StartIfBound(Pod& pod) const {
  if (pod.node_name.empty() || pod.terminating) return;
  pod.phase = PodPhase::kRunning;
  pod.ready = slow_.empty() || !slow_.contains({pod.ref.Path(), Slowness::kToBecomeReady});
  if (!pod.scheduled) pod.scheduled = now_;
}

void Simulation::Terminate(Pod& pod, std::optional<Duration> most_grace) {
  pod.terminating = true;
  pod.deletion = std::min(pod.deletion, now_ + most_grace.value_or(pod.grace_period));
  Publish(pod);
  Duration grace = options_.grace_period ? options_.grace_period(pod) : std::chrono::seconds(30);
  if (most_grace) grace = std::min(grace, *most_grace);
  // Never in no time, so that even an eviction loop moves the clock and ends with the run.
  At(now_ + std::max(grace, Duration(1)), [this, ref = pod.ref] {
    if (FindPod(ref) != nullptr && !slow_.contains({ref.Path(), Slowness::kToStop})) Remove(ref);
  });
}

void Simulation::SetSlow(const std::string& pod, Slowness what, bool slow) {
  if (slow) {
    slow_.emplace(pod, what);
    return;
  }
  slow_.erase({pod, what});
  const auto found = pods_.find(pod);
  if (found == pods_.end()) return;
  if (what == Slowness::kToStop) {
    if (found->second.terminating) RemovePod(found);
  } else if (found->second.phase == PodPhase::kRunning) {
    found->second.ready = true;
    Publish(found->second);
  }
}

void Simulation::SetWatchesBroken(bool broken) {
  if (broken == unheard_.has_value()) return;
  if (broken) {
    unheard_.emplace();
    return;
  }
  const auto changes = *std::exchange(unheard_, std::nullopt);
  for (const auto& [key, change] : changes) change.second ? Publish(change.first) : PublishRemoval(change.first);
}

void Simulation::RestartScheduler() {
  engine_ = Engine(options_.settings);
  engine_.KeepAccounts();
  unheard_.reset();
  engine_has_news_ = true;
  for (const auto& [key, object] : objects_) Publish(object);
  for (const auto& [path, pod] : pods_) Publish(pod);
}

void Simulation::At(Time time, std::function<void()> action) { actions_.emplace(time, std::move(action)); }

bool Simulation::Step(Time limit) {
  Time next = engine_has_news_ ? now_ : engine_.NextWake();
  if (!actions_.empty()) next = std::min(next, actions_.begin()->first);
  if (next >= kNever || next > std::max(limit, now_)) {
    if (limit < kNever) now_ = std::max(now_, limit);
    return false;
  }
  now_ = std::max(now_, next);
  while (!actions_.empty() && actions_.begin()->first <= now_) actions_.extract(actions_.begin()).mapped()();
  RefreshBudgets();
  engine_has_news_ = false;
  for (const Decision& decision : engine_.Decide(now_)) {
    const bool accepted = std::visit([&](const auto& each) { return CarryOut(each); }, decision);
    if (accepted && options_.on_decision) options_.on_decision(decision);
  }
  return true;
}

void Simulation::RunUntil(Time limit) {
  while (Step(limit)) {
  }
}

const Object* Simulation::Find(const ObjectRef& ref) const {
  const auto found = objects_.find(ref.Key());
  return found == objects_.end() ? nullptr : &found->second;
}

Pod* Simulation::FindPod(const ObjectRef& ref) {
  const auto found = pods_.find(ref.Path());
  return found == pods_.end() || found->second.ref.uid != ref.uid ? nullptr : &found->second;
}

std::optional<ObjectStatus> Simulation::StatusOf(const ObjectRef& ref) const {
  if (const auto queue = queue_statuses_.find(ref.Key()); queue != queue_statuses_.end()) return queue->second;
  const Object* object = Find(ref);
  if (const auto* group = std::get_if<Group>(object); group != nullptr && group->status) return *group->status;
  if (const auto* reservation = std::get_if<Reservation>(object)) return reservation->status;
  return std::nullopt;
}

template <typename T, typename Edit>
void Simulation::Update(const ObjectRef& ref, Edit edit) {
  const auto found = objects_.find(ref.Key());
  if (found == objects_.end()) return;
  edit(std::get<T>(found->second));
  Publish(found->second);
}

void Simulation::RefreshBudgets() {
  if (!budgets_stale_) return;
  for (const auto& [key, rule] : budgets_) {
    if (!rule) continue;
    auto& budget = std::get<DisruptionBudget>(objects_.at(key));
    const int allowed = DisruptionsAllowed(budget, *rule, pods_);
    if (allowed == budget.disruptions_allowed && budget.disrupted_pods.empty()) continue;
    budget.disruptions_allowed = allowed;
    budget.disrupted_pods.clear();
    Publish(budget);
  }
  budgets_stale_ = false;
}

bool Simulation::SpendBudget(const Pod& pod) {
  if (!pod.ready) return true;
  DisruptionBudget* covering = nullptr;
  for (const auto& [key, rule] : budgets_) {
    auto& budget = std::get<DisruptionBudget>(objects_.at(key));
    if (!Covers(budget, pod)) continue;
    // The Eviction API refuses a pod that is under two budgets.
    if (covering != nullptr || budget.disruptions_allowed <= 0) return false;
    covering = &budget;
  }
  if (covering == nullptr) return true;
  --covering->disruptions_allowed;
  covering->disrupted_pods.push_back(pod.ref.name);
  Publish(*covering);
  return true;
}

void Simulation::GrantVolume(const VolumeGrant& grant, const std::string& node) {
  Update<Volume>(grant.volume, [&](Volume& volume) {
    volume.claim = grant.claim;
    volume.available = false;
  });
  Update<VolumeClaim>(grant.claim, [&](VolumeClaim& claim) {
    if (grant.volume.empty()) claim.selected_node = node;
    claim.volume_name = grant.volume.name;
    claim.bind_completed = !grant.volume.empty();
  });
}

bool Simulation::CarryOut(const Bind& bind) {
  engine_has_news_ = true;
  Pod* pod = FindPod(bind.pod);
  if (pod == nullptr || !pod->node_name.empty()) {
    engine_.BindEnded(bind.pod, BindOutcome::kSuperseded);
    return false;
  }
  BindFault fault = BindFault::kNone;
  if (const auto found = bind_faults_.find(bind.pod.Path()); found != bind_faults_.end()) {
    fault = found->second;
    if (fault != BindFault::kRefuse) bind_faults_.erase(found);
  }
  if (fault == BindFault::kRefuse) {
    engine_.BindEnded(bind.pod, BindOutcome::kRefused, "forbidden");
    return false;
  }
  engine_.BindEnded(bind.pod, fault == BindFault::kNone ? BindOutcome::kBound : BindOutcome::kUnknown);
  if (fault == BindFault::kLoseRequest) return false;

  for (const VolumeGrant& grant : bind.grants.volumes) GrantVolume(grant, bind.node);
  for (const ClaimGrant& grant : bind.grants.claims) claims_.Reserve(grant, bind.pod);
  pod->gpus.clear();
  for (const GpuGrant& grant : bind.grants.gpus) pod->gpus.push_back(grant.uuid);
  pod->node_name = bind.node;
  pod->nominated_node.clear();
  pod->waiting_message.clear();
  StartIfBound(*pod);
  Publish(*pod);
  return true;
}

bool Simulation::CarryOut(const Evict& evict) {
  engine_has_news_ = true;
  Pod* pod = FindPod(evict.pod);
  const bool leaving = pod == nullptr || pod->terminating;
  const bool allowed = leaving || SpendBudget(*pod);
  engine_.EvictionEnded(evict.pod, allowed ? EvictionOutcome::kAccepted : EvictionOutcome::kRefused);
  if (pod != nullptr && evict.only_hastens) Terminate(*pod, evict.grace);
  if (leaving || !allowed) return false;
  Stop(*pod, evict);
  return true;
}

void Simulation::Stop(Pod& pod, const Evict& evict) {
  if (evict.migrates_to) pod.migration = std::make_shared<const MigrationMark>(MigrationMark{now_, *evict.migrates_to});
  pod.finished() ? DeletePod(evict.pod.Path()) : Terminate(pod, evict.grace);
}

bool Simulation::CarryOut(const Suspend& suspend) {
  engine_has_news_ = true;
  engine_.SuspensionEnded(suspend.job, SuspensionOutcome::kAccepted);
  Update<Group>(suspend.job, [&](Group& job) {
    if (std::exchange(job.lifecycle.suspended, true) || suspend.requeues == 0) return;
    job.lifecycle.requeued = true;
    job.lifecycle.requeues = suspend.requeues;
  });
  for (const Evict& evict : suspend.pods) {
    Pod* pod = FindPod(evict.pod);
    if (pod == nullptr || pod->terminating) continue;
    Stop(*pod, evict);
    if (options_.on_decision) options_.on_decision(evict);
  }
  return true;
}

bool Simulation::CarryOut(const Resume& resume) {
  Update<Group>(resume.job, [](Group& job) {
    if (std::exchange(job.lifecycle.requeued, false)) job.lifecycle.suspended = false;
  });
  return true;
}

bool Simulation::CarryOut(const AnnounceStop& announcement) {
  Pod* pod = FindPod(announcement.pod);
  if (pod == nullptr) return false;
  pod->stop_at = announcement.at;
  Publish(*pod);
  return true;
}

bool Simulation::CarryOut(const MarkBackfill& mark) {
  Pod* pod = FindPod(mark.pod);
  if (pod == nullptr) return false;
  pod->promised_end = mark.end;
  Publish(*pod);
  return true;
}

bool Simulation::CarryOut(const SaveHistory& save) {
  Set(save.history);
  return true;
}

bool Simulation::CarryOut(const SaveUsage& save) {
  Set(save.record);
  return true;
}

bool Simulation::CarryOut(const ExpireUsage& expiry) {
  Remove(expiry.record);
  return true;
}

bool Simulation::CarryOut(const ReportWaiting& report) {
  Pod* pod = FindPod(report.pod);
  if (pod == nullptr || !pod->node_name.empty()) return false;
  pod->waiting_message = report.message;
  pod->waiting_code = report.code;
  pod->unschedulable = report.unschedulable;
  Publish(*pod);
  return true;
}

bool Simulation::CarryOut(const Nominate& nominate) {
  Pod* pod = FindPod(nominate.pod);
  if (pod == nullptr) return false;
  pod->nominated_node = nominate.node;
  Publish(*pod);
  return true;
}

bool Simulation::CarryOut(const ReportGroup& report) {
  Update<Group>(report.group, [&](Group& group) { group.status = report.status; });
  return true;
}

bool Simulation::CarryOut(const ReportQueue& report) {
  queue_statuses_[report.queue.Key()] = report.status;
  if (report.status.in_force) {
    Update<Queue>(report.queue,
                  [&](Queue& queue) { queue.in_force = std::make_shared<const Queue>(*report.status.in_force); });
  }
  return true;
}

bool Simulation::CarryOut(const ReportReservation& report) {
  Update<Reservation>(report.reservation, [&](Reservation& reservation) { reservation.status = report.status; });
  return true;
}

bool Simulation::CarryOut(const RequestNodes& ask) {
  const ObjectRef ref{.kind = "PodTemplate", .name = ask.request->name};
  if (Find(ref) == nullptr) Set(NodeRequestRecord{ref, ref.name, now_});
  return true;
}

bool Simulation::CarryOut(const WithdrawNodeRequest& withdrawal) {
  Remove({.kind = "PodTemplate", .name = withdrawal.name});
  return true;
}

bool Simulation::CarryOut(const MarkScaleUpFailure& mark) {
  Pod* pod = FindPod(mark.pod);
  if (pod == nullptr) return false;
  pod->scale_up_failure = std::make_shared<const ScaleUpFailure>(mark.failure);
  Publish(*pod);
  return true;
}

bool Simulation::CarryOut(const MarkForAutoscaler& mark) {
  Update<Node>(mark.node, [&](Node& node) { ShowMark(mark, node); });
  return true;
}

bool Simulation::CarryOut(const MarkHeld& mark) {
  Update<Node>(mark.node, [&](Node& node) { node.has_held_taint = mark.held; });
  return true;
}

}  // namespace muster
