// What jobs are called, and where their pods are.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "engine/explain/dashboard_views.h"
#include "engine/explain/gpu_count.h"
#include "engine/explain/inspector.h"
#include "engine/explain/node_status.h"
#include "engine/explain/remedies.h"
#include "engine/explain/start_forecast.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/wait.h"
#include "engine/nodes/node_traits.h"

namespace muster {
namespace {

JobIdentity IdentityOf(const Gang& gang) {
  const Member* first = gang.members.empty() ? nullptr : gang.members[0];
  const GroupRecord* owner =
      TopmostOwner(first && first->job ? first->job : gang.group, [](const auto&) { return true; });
  return {.title = gang.Title(),
          .handle = first ? first->pod.ref : gang.group->ref,
          .workload = owner ? owner->ref.Path() : "",
          .queue = QueueNameOf(gang),
          .user = gang.terms.wishes ? gang.wishes().user : "",
          .other_scheduler = first && !first->ours ? first->pod.scheduler_name : ""};
}

JobFacts FactsOf(const Cluster& cluster, const Gang& gang) {
  JobFacts facts{.identity = IdentityOf(gang), .started = gang.started};
  const auto was_requeued = [](const GroupRecord& job) { return job.lifecycle()->requeues > 0; };
  if (const GroupRecord* job = gang.members.empty() ? nullptr : TopmostOwner(gang.members[0]->job, was_requeued))
    facts.requeues = job->lifecycle()->requeues;
  std::optional<Time> last_end;
  facts.pods.reserve(gang.members.size());
  for (const Member* member : gang.members) {
    facts.pods.push_back(member->pod.ref.Path());
    facts.has_claims |= member->pod.relations && !member->pod.relations->device_claims.empty();
    if (!member->ours || !member->bound()) continue;
    const std::optional<Inspector::Ends> ends = EndsOf(cluster, gang, member);
    last_end = std::max(last_end, std::optional(ends ? ends->likely : kNever));
  }
  facts.expected_end = last_end.value_or(kNever);
  return facts;
}

std::string StateOfMember(const Cluster& cluster, const Member& member) {
  if (member.pod.finished()) return member.pod.phase == PodPhase::kFailed ? "failed" : "succeeded";
  if (member.pod.terminating || member.leaving()) return "terminating";
  if (!member.placed) return "waiting";
  return IsUnreachable(cluster.ledger.nodes().Get(member.allocation.node)) ? "lost" : "running";
}

PodPlace PlaceOf(Cluster& cluster, const Member& member) {
  PodPlace place{.pod = member.pod.ref.Path(), .state = StateOfMember(cluster, member), .node = member.pod.node_name};
  GpuCount count;
  if (member.allocation.shape && !member.pod.finished()) count.Add(cluster.ledger, member.allocation);
  place.gpus = count.gpus();
  if (!member.placed) return place;
  place.node = cluster.cache.NodeNameOf(member);
  if (const Node* node = cluster.ledger.nodes().Get(member.allocation.node))
    place.domain = RackOf(*node, cluster.settings);
  for (const GpuGrant& gpu : member.allocation.grants.gpus) place.devices.push_back(gpu.uuid);
  cluster.ledger.devices().AddGpuUuids(member.pod, place.devices);
  const GpuNode* inventory = cluster.ledger.state(member.allocation.node).inventory;
  if (!inventory || !place.devices.empty()) return place;
  for (const Gpu& gpu : inventory->gpus) {
    if (gpu.users && std::ranges::count(*gpu.users, place.pod) > 0) place.devices.push_back(gpu.uuid);
  }
  return place;
}

}  // namespace

std::optional<JobIdentity> Inspector::Identify(const ObjectRef& pod_or_group) const {
  if (pod_or_group.kind != "Pod") {
    const GroupRecord* record = cluster_.cache.FindRecord(pod_or_group);
    return record && !record->gangs.empty() ? std::optional(IdentityOf(*record->gangs[0])) : std::nullopt;
  }
  const Member* member = cluster_.cache.Find(pod_or_group);
  if (!member) return std::nullopt;
  if (member->gang) return IdentityOf(*member->gang);
  return JobIdentity{
      .title = "pod " + pod_or_group.Path(), .handle = member->pod.ref, .other_scheduler = member->pod.scheduler_name};
}

std::vector<JobFacts> Inspector::Facts(const std::function<bool(const std::string&)>& is_wanted) const {
  const auto wanted = [&](const Gang& gang) {
    if (!is_wanted) return true;
    const JobIdentity identity = IdentityOf(gang);
    return is_wanted(identity.title.substr(identity.title.find(' ') + 1)) || is_wanted(identity.workload) ||
           std::ranges::any_of(gang.members, [&](const Member* member) { return is_wanted(member->pod.ref.Path()); });
  };
  std::vector<JobFacts> facts;
  for (const Gang& gang : cluster_.cache.gangs()) {
    if ((!gang.members.empty() || IsOurs(cluster_, gang)) && wanted(gang)) facts.push_back(FactsOf(cluster_, gang));
  }
  return facts;
}

std::vector<PodPlace> Inspector::Places(const ObjectRef& pod) const {
  const Member* member = pod.kind == "Pod" ? cluster_.cache.Find(pod) : nullptr;
  if (!member) return {};
  if (!member->gang) return {PlaceOf(cluster_, *member)};
  std::vector<PodPlace> places;
  places.reserve(member->gang->members.size());
  for (const Member* each : member->gang->members) places.push_back(PlaceOf(cluster_, *each));
  return places;
}

std::vector<std::string> Inspector::GpuResources() const {
  std::vector<std::string> names;
  for (const Accelerator& accelerator : cluster_.ledger.resources().accelerators())
    names.push_back(accelerator.resource);
  return names;
}

}  // namespace muster
