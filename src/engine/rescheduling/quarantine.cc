#include "engine/rescheduling/quarantine.h"

#include <fmt/format.h>

#include <algorithm>

namespace muster {
namespace {

// An eviction that the API server refuses is given up without a change that would bring another look.
constexpr Duration kEvictionCheck = std::chrono::seconds(10);

bool AwaitsEviction(const NodeState& node) {
  return std::ranges::any_of(node.entries, [](const Entry* entry) {
    return entry->member && entry->member->leaving() && !entry->pod->terminating;
  });
}

// The device plugin knows nothing of a quarantine, so the kubelet may pick any GPU that is free and advertised.
bool CouldHandOutBadGpu(const Node& node, const GpuReports::Report& report, const std::set<const Gpu*>& occupied) {
  const int64_t advertised = node.allocatable.Get(kGpu);
  const int64_t present = std::ssize(report.said.gpus);
  const int64_t bad = std::ranges::count_if(report.said.gpus, [&](const Gpu& gpu) { return report.OutOfUse(gpu); });
  if (advertised == 0 || bad == 0) return false;
  // Under time-slicing an occupied GPU is still on offer.
  if (advertised > present) return true;
  // Partitioned GPUs are missing from the count too, without having been withdrawn.
  const bool partitioned = std::ranges::any_of(node.allocatable, [](const Resources::Item& item) {
    return item.second > 0 && item.first.starts_with("nvidia.com/mig-");
  });
  return std::ssize(occupied) < bad && (partitioned || present - advertised < bad);
}

}  // namespace

Time Quarantine::Enforce() {
  Time retry_at = kNever;
  std::vector<Move> moves;
  std::set<std::string> exposed;
  std::map<Listing, std::string> listed;
  for (const std::string& name : reports_.troubled()) {
    const std::optional<NodeId> id = cluster_.ledger.nodes().Find(name);
    const Node* node = id ? cluster_.ledger.nodes().Get(*id) : nullptr;
    if (!node) continue;
    const Report& report = reports_.all().at(name);
    std::set<const Gpu*> occupied;
    const Member* last_moved = nullptr;
    for (const Use& use : BadUses(report, listed)) {
      if (use.member == last_moved) continue;
      if (std::optional<Move> move = MoveFor(report, use, retry_at)) {
        moves.push_back(std::move(*move));
        last_moved = use.member;
      } else {
        occupied.insert(use.gpu);
      }
    }
    if (CouldHandOutBadGpu(*node, report, occupied)) exposed.insert(name);
    if (AwaitsEviction(cluster_.ledger.state(*id))) retry_at = std::min(retry_at, cluster_.now + kEvictionCheck);
  }
  listed_ = std::move(listed);

  // Before any destination is chosen.
  for (const std::string& name : std::exchange(exposed_, exposed)) exposed.insert(name);
  for (const std::string& name : exposed) cluster_.ledger.SetBadGpuExposed(name, exposed_.contains(name));
  for (Move& move : moves) {
    mover_.Plan(move);
    mover_.Carry(std::move(move));
    retry_at = std::min(retry_at, cluster_.now + kEvictionCheck);
  }
  return retry_at;
}

std::vector<Quarantine::Use> Quarantine::BadUses(const Report& report, std::map<Listing, std::string>& listed) const {
  for (const Gpu& gpu : report.said.gpus) {
    if (!gpu.users) continue;
    for (const std::string& user : *gpu.users) {
      if (const auto known = listed_.find({gpu.uuid, user}); known != listed_.end()) listed.insert(*known);
    }
  }
  std::vector<Use> uses = reports_.UsesOn(report);
  std::erase_if(uses, [&](const Use& use) {
    if (!report.OutOfUse(*use.gpu)) return true;
    const ObjectRef& pod = use.member->pod.ref;
    return use.hearsay && listed.try_emplace({use.gpu->uuid, pod.Path()}, pod.uid).first->second != pod.uid;
  });
  return uses;
}

std::optional<Move> Quarantine::MoveFor(const Report& report, const Use& use, Time& retry_at) {
  const std::string& node = report.said.ref.name;
  Member& member = *use.member;
  const bool cordoned = report.Cordoned(*use.gpu);
  const bool needs_agent = use.hearsay || !cordoned;
  if (!member.ours || member.bind_unsettled() || (needs_agent && !reports_.Fresh(node))) return std::nullopt;
  const std::string evidence = cordoned || use.gpu->reason.empty() ? "" : ": " + use.gpu->reason;
  Move move{.pods = {&member},
            .reason = cordoned ? "GpuCordoned" : "GpuQuarantined",
            .message = fmt::format("Its GPU {} on {} is {}{}", use.gpu->uuid, node,
                                   cordoned ? "cordoned" : "quarantined", evidence),
            .urgency = Move::Urgency::kBadGpu};
  const bool evicts = cluster_.settings.gpu_health.evict;
  if (evicts && mover_.Permits(move)) return move;
  if (member.gang->spared_until > cluster_.now) retry_at = std::min(retry_at, member.gang->spared_until);
  mover_.TellOnce({member.pod.ref, true, "StaysOnBadGpu",
                   move.message + (evicts ? ". It will be evicted once its disruption budget allows"
                                          : ". It is not evicted, as gpuHealth.evict is false")});
  return std::nullopt;
}

}  // namespace muster
