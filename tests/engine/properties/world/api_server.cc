#include "tests/engine/properties/world/api_server.h"

#include <fmt/format.h>

#include <algorithm>

#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {

void ApiServer::Publish(Fact fact) {
  state_.Take(fact);
  watches_[fact.object->index()].push_back(std::move(fact));
  ++unsent_;
}

Fact ApiServer::NextFact(Dice& dice) {
  // A watch with more news is likelier to be next, so a quiet kind can fall far behind.
  int64_t nth = dice.Below(unsent_--);
  auto* watch = watches_.data();
  for (; nth >= std::ssize(*watch); ++watch) nth -= std::ssize(*watch);
  Fact fact = std::move(watch->front());
  watch->pop_front();
  return fact;
}

void ApiServer::CloseWatches() {
  for (std::deque<Fact>& watch : watches_) watch.clear();
  unsent_ = 0;
}

void ApiServer::CreatePod(Pod pod) {
  pod.ref.uid = fmt::format("u{}", ++uids_);
  pod.created = now_;
  if (!RelationsOf(pod).device_claims.empty()) {
    Relations relations = *pod.relations;
    ResourceClaim claim = state_.Find<ClaimTemplate>(relations.device_claims[0].claim_template)->claim;
    claim.ref = {std::string(kResourceClaimKind), "ml", pod.ref.name + '-' + pod.ref.uid, 'c' + pod.ref.uid};
    claim.controller_uid = pod.ref.uid;
    relations.device_claims = {{.name = claim.ref.name, .generated = true}};
    pod.relations = std::make_shared<const Relations>(std::move(relations));
    Apply(std::move(claim));
  }
  Apply(std::move(pod));
}

void ApiServer::CreateRunningPod(const Place& place) {
  CreatePod(*place.pod);
  const Pod& pod = *state_.Find<Pod>(place.pod->ref.name);
  Bind bind{pod.ref, place.node};
  if (RelationsOf(pod).device_claims.empty()) {
    for (const std::string& uuid : place.gpus) bind.grants.gpus.push_back({.uuid = uuid});
  } else {
    AllocationResult allocation{
        .nodes = NodeSelector{{{.fields = {{"metadata.name", Requirement::Op::kIn, {place.node}}}}}}};
    for (const std::string& uuid : place.gpus)
      allocation.devices.push_back({.request = "gpu", .id = {std::string(kGpuDriver), place.node, uuid}});
    bind.grants.claims = {{state_.Find<ResourceClaim>(pod.relations->device_claims[0].name)->ref, allocation}};
  }
  Write(bind);
}

void ApiServer::DeletePod(const std::string& name, std::optional<Duration> grace) {
  const Pod* pod = state_.Find<Pod>(name);
  if (!pod) return;
  if (pod->phase != PodPhase::kRunning) return RemovePod(name);
  const Time deletion = now_ + grace.value_or(pod->grace_period);
  if (deletion >= pod->deletion) return;
  Edit<Pod>(name, [&](Pod& running) {
    running.terminating = true;
    running.deletion = deletion;
  });
}

void ApiServer::RemovePod(const std::string& name) {
  RemoveClaimsOf(name);
  Remove<Pod>(name);
}

void ApiServer::FinishPod(const std::string& name, PodPhase phase) {
  RemoveClaimsOf(name);
  Edit<Pod>(name, [&](Pod& pod) {
    pod.phase = phase;
    pod.ready = false;
  });
}

void ApiServer::RemoveClaimsOf(const std::string& pod) {
  if (const Pod* owner = state_.Find<Pod>(pod)) {
    for (const ClaimUse& use : RelationsOf(*owner).device_claims) Remove<ResourceClaim>(use.name);
  }
}

void ApiServer::SuspendAsUser(const std::string& gang, bool suspend) {
  const std::string name = WorkloadNameOf(gang);
  Edit<Group>(name, [&](Group& job) {
    job.lifecycle.suspended = suspend;
    suspend ? void(suspended_by_user_.insert(name)) : void(suspended_by_user_.erase(name));
  });
}

void ApiServer::CountFailure(const std::string& gang) {
  const Lifecycle* lifecycle = LifecycleOf(state_, gang);
  if (!lifecycle || !lifecycle->failures_left || lifecycle->suspended || lifecycle->ended) return;
  Edit<Group>(WorkloadNameOf(gang), [](Group& job) {
    job.lifecycle.ended = job.lifecycle.failures_left == 0;
    job.lifecycle.failures_left = std::max(*job.lifecycle.failures_left - 1, 0);
  });
}

bool ApiServer::IsSuspendedForGood(const std::string& gang) const {
  return suspended_by_user_.contains(WorkloadNameOf(gang)) || timed_out_.contains(WorkloadNameOf(gang));
}

// A scheduler whose watch lags may choose a volume for a claim that has one, or one that is taken. Those writes fail.
bool ApiServer::VolumesAreFree(const Grants& grants) const {
  return std::ranges::all_of(grants.volumes, [this](const VolumeGrant& grant) {
    const auto* claim = state_.Find<VolumeClaim>(grant.claim.name);
    const auto* volume = state_.Find<Volume>(grant.volume.name);
    return claim && volume &&
           (claim->volume_name.empty() ? volume->available : claim->volume_name == grant.volume.name);
  });
}

BindOutcome ApiServer::Write(const Bind& bind) {
  const Pod* pod = state_.FindPod(bind.pod);
  if (!pod || !pod->node_name.empty()) return BindOutcome::kSuperseded;
  if (!VolumesAreFree(bind.grants)) return BindOutcome::kRefused;
  for (const VolumeGrant& grant : bind.grants.volumes) {
    Edit<Volume>(grant.volume.name, [&](Volume& volume) {
      volume.claim = grant.claim;
      volume.available = false;
    });
    Edit<VolumeClaim>(grant.claim.name, [&](VolumeClaim& claim) {
      claim.volume_name = grant.volume.name;
      claim.bind_completed = true;
    });
  }
  for (const ClaimGrant& grant : bind.grants.claims) {
    Edit<ResourceClaim>(grant.claim.name, [&](ResourceClaim& claim) {
      claim.finalized = true;
      claim.allocation = grant.allocation;
      claim.reserved_for = {bind.pod.uid};
    });
  }
  Edit<Pod>(bind.pod.name, [&](Pod& bound) {
    bound.node_name = bind.node;
    bound.scheduled = now_;
    bound.phase = PodPhase::kRunning;
    bound.ready = true;
    bound.nominated_node.clear();
    bound.waiting_message.clear();
    for (const GpuGrant& gpu : bind.grants.gpus) bound.gpus.push_back(gpu.uuid);
  });
  return BindOutcome::kBound;
}

EvictionOutcome ApiServer::Write(const Evict& evict) {
  const Pod* pod = state_.FindPod(evict.pod);
  if (pod && pod->terminating && evict.grace) DeletePod(evict.pod.name, evict.grace);
  if (!pod || pod->terminating || evict.only_hastens) return EvictionOutcome::kAccepted;
  for (const DisruptionBudget* budget : state_.All<DisruptionBudget>()) {
    if (!pod->ready || !budget->selector->Matches(pod->labels)) continue;
    if (budget->disruptions_allowed == 0) return EvictionOutcome::kRefused;
    Edit<DisruptionBudget>(budget->ref.name, [&](DisruptionBudget& spent) {
      --spent.disruptions_allowed;
      spent.disrupted_pods.push_back(evict.pod.name);
    });
  }
  if (!pod->finished()) CountFailure(GangOf(*pod));
  DeletePod(evict.pod.name, evict.grace);
  return EvictionOutcome::kAccepted;
}

// Each pod's eviction is tried as a dry run, which spends nothing of its budget.
SuspensionOutcome ApiServer::Write(const Suspend& suspend) {
  for (const Evict& evict : suspend.pods) {
    const Pod* pod = state_.FindPod(evict.pod);
    const auto* budget = pod ? state_.Find<DisruptionBudget>(GangOf(*pod)) : nullptr;
    if (budget && pod->ready && !pod->terminating && budget->disruptions_allowed == 0)
      return SuspensionOutcome::kRefused;
  }
  for (const Evict& evict : suspend.pods) Mark(evict);
  const auto* job = state_.Find<Group>(suspend.job.name);
  if (!job) return SuspensionOutcome::kAccepted;
  const Lifecycle& was = job->lifecycle;
  if (was.managed_by_kueue) return SuspensionOutcome::kImpossible;
  if (was.suspended || was.ended || (suspend.requeues > 0 && was.requeues >= suspend.requeues))
    return SuspensionOutcome::kAccepted;
  suspend.requeues == 0 ? void(timed_out_.insert(suspend.job.name)) : void(timed_out_.erase(suspend.job.name));
  Edit<Group>(suspend.job.name, [&](Group& stopped) {
    stopped.lifecycle.suspended = true;
    stopped.lifecycle.requeued = suspend.requeues > 0;
    stopped.lifecycle.requeues = std::max(stopped.lifecycle.requeues, suspend.requeues);
  });
  return SuspensionOutcome::kAccepted;
}

void ApiServer::Write(const Resume& resume) {
  const auto* job = state_.Find<Group>(resume.job.name);
  if (!job || !job->lifecycle.requeued || job->lifecycle.requeues > resume.requeues) return;
  Edit<Group>(resume.job.name, [&](Group& resumed) {
    resumed.lifecycle.requeued = false;
    resumed.lifecycle.suspended &= suspended_by_user_.contains(resume.job.name);
  });
}

void ApiServer::Mark(const Evict& evict) {
  if (!state_.FindPod(evict.pod) || !(evict.with_gang || evict.migrates_to)) return;
  Edit<Pod>(evict.pod.name, [&](Pod& pod) {
    pod.doomed = evict.with_gang ? std::optional(now_) : std::nullopt;
    pod.migration =
        evict.migrates_to ? std::make_shared<const MigrationMark>(MigrationMark{now_, *evict.migrates_to}) : nullptr;
  });
}

void ApiServer::WriteReport(const Decision& decision) {
  const auto edit_waiting = [this](const ObjectRef& ref, const auto& change) {
    if (const Pod* pod = state_.FindPod(ref); pod && pod->node_name.empty()) Edit<Pod>(ref.name, change);
  };
  if (const auto* waiting = std::get_if<ReportWaiting>(&decision))
    edit_waiting(waiting->pod, [&](Pod& pod) {
      pod.waiting_message = waiting->message;
      pod.unschedulable = waiting->unschedulable;
    });
  if (const auto* nominate = std::get_if<Nominate>(&decision))
    edit_waiting(nominate->pod, [&](Pod& pod) { pod.nominated_node = nominate->node; });
  if (const auto* report = std::get_if<ReportGroup>(&decision))
    Edit<Group>(report->group.name, [&](Group& group) { group.status = report->status; });
  if (const auto* report = std::get_if<ReportReservation>(&decision))
    Edit<Reservation>(report->reservation.name, [&](Reservation& booked) { booked.status = report->status; });
  if (const auto* stop = std::get_if<AnnounceStop>(&decision); stop && state_.FindPod(stop->pod))
    Edit<Pod>(stop->pod.name, [&](Pod& pod) { pod.stop_at = stop->at; });
  if (const auto* mark = std::get_if<MarkBackfill>(&decision); mark && state_.FindPod(mark->pod))
    Edit<Pod>(mark->pod.name, [&](Pod& pod) { pod.promised_end = mark->end; });
  if (const auto* save = std::get_if<SaveHistory>(&decision)) Apply(save->history);
  if (const auto* ask = std::get_if<RequestNodes>(&decision);
      ask && !state_.Find<NodeRequestRecord>(ask->request->name)) {
    const std::string& name = ask->request->name;
    Apply(NodeRequestRecord{{.name = name}, name, now_});
    // The name is a hash, so this grants some requests, refuses some and leaves the rest unanswered.
    Apply(NodeRequestAnswer{{.name = name}, static_cast<NodeRequestAnswer::State>(name.back() % 3)});
  }
  if (const auto* withdrawal = std::get_if<WithdrawNodeRequest>(&decision)) {
    Remove<NodeRequestAnswer>(withdrawal->name);
    Remove<NodeRequestRecord>(withdrawal->name);
  }
  if (const auto* mark = std::get_if<MarkForAutoscaler>(&decision))
    Edit<Node>(mark->node.name, [&](Node& node) { ShowMark(*mark, node); });
  if (const auto* mark = std::get_if<MarkScaleUpFailure>(&decision))
    edit_waiting(mark->pod,
                 [&](Pod& pod) { pod.scale_up_failure = std::make_shared<const ScaleUpFailure>(mark->failure); });
  if (const auto* mark = std::get_if<MarkHeld>(&decision))
    Edit<Node>(mark->node.name, [&](Node& node) { node.has_held_taint = mark->held; });
}

}  // namespace muster::properties
