#include "engine/policies/suspect_gpus.h"

#include <fmt/format.h>

#include <map>
#include <string>

namespace muster {

void SuspectGpus::Look() {
  if (!has_news() || cluster_.now < rest_until_) return;
  rest_until_ = cluster_.now + cluster_.settings.rescheduling.interval;
  seen_changes_ = cluster_.events.changes();
  if (!cluster_.settings.gpu_health.evict) return;

  std::map<uint64_t, Move> moves;  // By their gang's serial.
  for (const std::string& node : reports_.suspected()) {
    if (!reports_.Fresh(node)) continue;
    for (const auto& [member, gpu, hearsay] : reports_.UsesOn(reports_.all().at(node))) {
      if (!IsUnderSuspicion(*gpu) || !IsMovable(*member) || member->pod.controller_uid.empty()) continue;
      Move& move = moves[member->gang->rank.serial];
      if (std::ranges::count(move.pods, member) == 0) move.pods.push_back(member);
      move.message = fmt::format("It is moved to sound GPUs, as {} on {} is suspect{}{}", gpu->uuid, node,
                                 gpu->reason.empty() ? "" : ": ", gpu->reason);
    }
  }
  if (moves.empty()) return;

  // Only where Muster picks the devices is it certain that a node's other GPUs are the ones that a pod gets.
  std::vector<NodeId> sound;
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId node) {
    const NodeState& state = cluster_.ledger.state(node);
    if (!state.has_suspect_gpu || !state.routes.kubelet_picks) sound.push_back(node);
  });
  const WorkMeter::Limit limit(cluster_.work, std::max(cluster_.settings.work_per_decide, Settings{}.work_per_decide));
  for (auto& [serial, move] : moves) {
    // Pods that their gang can spare go one by one, as far as sound GPUs are free.
    const bool apart =
        std::ssize(move.pods) < move.pods[0]->gang->bound && KeepsMinimum(*move.pods[0]->gang, move.pods);
    for (const std::vector<Member*>& pods :
         apart ? EachAlone(move.pods) : std::vector<std::vector<Member*>>{move.pods}) {
      // It may have gone with the rest of its job.
      if (pods[0]->bound() && !TryMove({.pods = pods, .message = move.message}, sound)) seen_changes_.reset();
    }
  }
}

bool SuspectGpus::TryMove(Move move, const std::vector<NodeId>& sound) {
  move.reason = "GpuSuspect";
  move.urgency = Move::Urgency::kWanted;
  move.pods = WithThoseThatMustGoToo(std::move(move.pods));
  if (mover_.FindPlaces(move, &sound) || move.places.size() < move.pods.size()) return true;
  if (!std::ranges::all_of(move.places, [this](const auto& place) { return IsSound(place.second.allocation); }))
    return true;
  return mover_.Propose(std::move(move));
}

bool SuspectGpus::IsSound(const Allocation& place) const {
  const NodeState& node = cluster_.ledger.state(place.node);
  if (!node.has_suspect_gpu) return true;
  std::vector<std::string> uuids;
  uuids.reserve(place.grants.gpus.size());
  for (const GpuGrant& grant : place.grants.gpus) uuids.push_back(grant.uuid);
  for (const DeviceState* device : cluster_.ledger.devices().On(place.node)) {
    if (cluster_.ledger.devices().Uses(*place.pod, place.grants, device->Id())) uuids.emplace_back(GpuUuidOf(*device));
  }
  return std::ranges::none_of(node.inventory->gpus, [&](const Gpu& gpu) {
    return gpu.health != GpuHealth::kHealthy && std::ranges::count(uuids, gpu.uuid) > 0;
  });
}

}  // namespace muster
