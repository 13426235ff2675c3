#include "engine/policies/quarantine.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "engine/base/amounts.h"
#include "engine/base/mig.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/nodes/gpu_offers.h"

namespace muster {
namespace {

// An eviction that the API server refuses is given up without a change that would bring another look.
constexpr Duration kEvictionCheck = std::chrono::seconds(10);
// How far an agent's list of a GPU's users can be behind the kubelet.
constexpr Duration kListingLag = std::chrono::minutes(1);

bool AwaitsEviction(const NodeState& node) {
  return std::ranges::any_of(node.allocations, [](const Allocation* allocation) {
    return MemberOf(*allocation) && MemberOf(*allocation)->leaving() && !allocation->pod->terminating;
  });
}

// The device plugin withdraws a GPU after an XID, and notices neither heat nor cordons.
bool PluginMayWithdraw(const Gpu& gpu) {
  constexpr std::array<std::string_view, 5> kCauses = {"Xid", "Lost", "UncorrectableEcc", "RowRemapFailed",
                                                       "ResetRequired"};
  return std::ranges::count(kCauses, gpu.cause) > 0;
}

// One of the resource names under which a node's device plugin offers GPUs.
class OfferedName {
 public:
  OfferedName(const Node& node, const GpuReports::Report& report, const ResourceNames& names, ResourceId name)
      : report_(report), advertised_(node.allocatable.Get(names.name(name))) {
    const Accelerator& accelerator = *names.AcceleratorOf(name);
    for (const Gpu& gpu : report.said.gpus) {
      if (&names.accelerators().Of(gpu, node) == &accelerator && IsOfferedAs(gpu, report.said, node, names.name(name)))
        gpus_.push_back(&gpu);
    }
    in_parts_ = !names.IsGpu(name) || advertised_ > std::ssize(gpus_) || std::ranges::any_of(gpus_, &Gpu::mig);
    const bool knows_mig = std::ranges::any_of(report.said.gpus, &Gpu::mig);
    shares_gpus_ = std::ranges::any_of(node.allocatable, [&](const Resources::Item& other) {
      return other.second > 0 && other.first != names.name(name) && accelerator.GoesBy(other.first) &&
             (!knows_mig || !IsMigResource(other.first));
    });
  }

  bool HasUntestedGpu() const { return std::ranges::any_of(gpus_, &Gpu::awaits_burn_in); }

  // The device plugin knows nothing of a quarantine, so the kubelet may pick any GPU that is free and advertised.
  bool CouldHandOutBadGpu(const std::set<const Gpu*>& occupied) const {
    int64_t vacant = 0;
    int64_t withdrawn = std::ssize(gpus_) - advertised_;
    for (const Gpu* gpu : gpus_) {
      if (!report_.OutOfUse(*gpu)) continue;
      if (in_parts_) return true;
      // The count does not say which GPUs were withdrawn, and an occupied one must not be counted twice.
      if (!occupied.contains(gpu)) {
        ++vacant;
      } else if (PluginMayWithdraw(*gpu)) {
        --withdrawn;
      }
    }
    return vacant > 0 && (shares_gpus_ || withdrawn < vacant);
  }

 private:
  const GpuReports::Report& report_;
  int64_t advertised_;
  std::vector<const Gpu*> gpus_;  // That a pod could get by asking for it.
  bool in_parts_ = false;         // It stands for slices or turns, so an occupied GPU is still on offer.
  bool shares_gpus_ = false;      // Some of them may go by other names, and be missing from the count for that reason.
};

std::map<ResourceId, OfferedName> NamesOfferedBy(const Node& node, const GpuReports::Report& report,
                                                 ResourceNames& names) {
  std::map<ResourceId, OfferedName> offered;
  for (const auto& [name, amount] : node.allocatable) {
    const ResourceId id = names.Intern(name);
    if (amount > 0 && names.AcceleratorOf(id)) offered.try_emplace(id, node, report, names, id);
  }
  return offered;
}

// Whether some pod may have a bad GPU from the device plugin, with nobody to say which.
bool UsersUnknown(const NodeState& node, const GpuReports::Report& report) {
  const auto from_plugin = [&node](const Allocation* allocation) {
    return MemberOf(*allocation) && !allocation->shape->gpu_names.empty() && !node.routes.direct;
  };
  return std::ranges::any_of(report.said.gpus, [&](const Gpu& gpu) { return report.OutOfUse(gpu); }) &&
         std::ranges::none_of(report.said.gpus, [](const Gpu& gpu) { return gpu.users.has_value(); }) &&
         std::ranges::any_of(node.allocations, from_plugin);
}

}  // namespace

void Quarantine::Assess() {
  retry_at_ = kNever;
  std::map<std::string, std::vector<ResourceId>> exposed;
  std::set<uint64_t> plugs;
  std::map<Listing, std::string> listed;
  const bool resuming = !std::exchange(started_, true);
  std::erase_if(told_of_users_, [&](const std::string& name) { return !reports_.troubled().contains(name); });
  for (const std::string& name : reports_.troubled()) {
    const std::optional<NodeId> id = cluster_.ledger.nodes().Find(name);
    const Node* node = id ? cluster_.ledger.nodes().Get(*id) : nullptr;
    if (!node) continue;
    const Report& report = reports_.all().at(name);
    if (resuming) RecallListings(report);
    if (UsersUnknown(cluster_.ledger.state(*id), report)) TellUsersUnknown(report);
    const auto offered = NamesOfferedBy(*node, report, cluster_.ledger.shapes().resources());
    const bool needs_plugs =
        std::ranges::any_of(offered, [](const auto& item) { return item.second.CouldHandOutBadGpu({}); });
    std::set<const Gpu*> occupied;
    const Member* last_moved = nullptr;
    for (const Use& use : BadUses(report, listed)) {
      if (use.member == last_moved) continue;
      if (std::optional<Move> move = MoveFor(report, use, retry_at_)) {
        moves_.push_back(std::move(*move));
        last_moved = use.member;
      } else {
        occupied.insert(use.gpu);
        if (needs_plugs) plugs.insert(use.member->serial);
      }
    }
    for (const auto& [resource, offer] : offered) {
      if (offer.HasUntestedGpu() || offer.CouldHandOutBadGpu(occupied)) exposed[name].push_back(resource);
    }
    if (AwaitsEviction(cluster_.ledger.state(*id))) retry_at_ = std::min(retry_at_, cluster_.now + kEvictionCheck);
  }
  listed_ = std::move(listed);
  cluster_.eviction_limits.SetPlugs(std::move(plugs));

  // Before any destination is chosen.
  for (const std::string& name : std::exchange(exposed_, {})) exposed.try_emplace(name);
  for (const auto& [name, resources] : exposed) {
    cluster_.ledger.SetExposed(name, resources);
    if (!resources.empty()) exposed_.insert(name);
  }
}

Time Quarantine::MovePods() {
  for (Move& move : std::exchange(moves_, {})) {
    mover_.FindPlaces(move);
    mover_.Propose(std::move(move));
    retry_at_ = std::min(retry_at_, cluster_.now + kEvictionCheck);
  }
  return retry_at_;
}

// A name that a new leader finds listed stands for no pod, unless one has had it since before the quarantine.
void Quarantine::RecallListings(const Report& report) {
  for (const Gpu& gpu : report.said.gpus) {
    if (!gpu.users || !report.OutOfUse(gpu)) continue;
    for (const std::string& user : *gpu.users) listed_[{gpu.uuid, user}] = "";
  }
  for (const auto& [member, gpu, hearsay] : reports_.UsesOn(report)) {
    const Pod& pod = member->pod;
    const bool dated = gpu->health == GpuHealth::kQuarantined && gpu->since != Time{};
    const Time bound = std::chrono::floor<std::chrono::seconds>(pod.scheduled.value_or(pod.created));
    if (!dated || bound <= gpu->since) listed_.erase({gpu->uuid, pod.ref.Path()});
  }
}

void Quarantine::TellUsersUnknown(const Report& report) {
  const std::string& node = report.said.ref.name;
  if (!cluster_.settings.gpu_health.evict || !reports_.Fresh(node) || !told_of_users_.insert(node).second) return;
  apply_(PlanToReport(
      Notice{report.said.ref, true, "GpuUsersUnknown",
             fmt::format("A GPU of {} is out of use, but nothing is evicted: its agent does not say which pod has it. "
                         "It needs the kubelet's socket (agent.readKubeletSocket in the chart) or dcgm-exporter's pod "
                         "labels",
                         node)}));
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
    if (!use.hearsay) return false;
    const Pod& pod = use.member->pod;
    std::string& uid = listed.try_emplace({use.gpu->uuid, pod.ref.Path()}, pod.ref.uid).first->second;
    // A list that has had time to catch up means the pod that has the name now.
    if (reports_.ReadAfter(report.said.ref.name, pod.scheduled.value_or(use.member->since) + kListingLag))
      uid = pod.ref.uid;
    return uid != pod.ref.uid;
  });
  return uses;
}

std::optional<Move> Quarantine::MoveFor(const Report& report, const Use& use, Time& retry_at) {
  const std::string& node = report.said.ref.name;
  Member& member = *use.member;
  const bool cordoned = report.Cordoned(*use.gpu);
  const bool needs_agent = use.hearsay || !cordoned;
  if (!member.ours || member.bind_unsettled() || (needs_agent && !reports_.Fresh(node))) return std::nullopt;
  const auto cordon = report.said.cordons.find(use.gpu->uuid);
  const bool has_terms = cordon != report.said.cordons.end();
  if (has_terms && cordon->second.waits && use.gpu->health != GpuHealth::kQuarantined) return std::nullopt;
  const std::string why = has_terms ? cordon->second.reason : cordoned ? "" : use.gpu->reason;
  const std::string evidence = why.empty() ? "" : ": " + why;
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
