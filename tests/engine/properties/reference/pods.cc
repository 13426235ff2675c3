#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

const ResourceClaim* ClaimSpec(const ClusterState& state, const ClaimUse& use) {
  if (!use.name.empty()) return state.Find<ResourceClaim>(use.name);
  const auto* source = state.Find<ClaimTemplate>(use.claim_template);
  return source ? &source->claim : nullptr;
}

}  // namespace

GpuAsk GpuAskOf(const ClusterState& state, const Pod& pod) {
  if (const GpuRequest& direct = pod.demands->direct_gpus; direct.count > 0)
    return {.route = GpuRoute::kDirect,
            .count = direct.count,
            .milli = direct.milli,
            .or_plugin = pod.demands->gpu_routes.Has(GpuRoute::kDevicePlugin)};
  if (const int64_t count = pod.demands->requests.Get(kAmdGpu); count > 0)
    return {.count = static_cast<int>(count), .resource = kAmdGpu};
  if (RelationsOf(pod).device_claims.empty()) return {.count = static_cast<int>(pod.demands->requests.Get(kGpu))};
  const ResourceClaim* claim = ClaimSpec(state, pod.relations->device_claims[0]);
  if (!claim) return {.route = GpuRoute::kDra, .known = false};
  const DeviceRequest& request = claim->requests[0][0];
  return {.route = GpuRoute::kDra, .count = request.count, .large = !request.selectors.empty()};
}

std::string GangOf(const Pod& pod) { return std::string(pod.labels.Find(kGangLabel).value()); }

bool IsOurs(const Pod& pod) { return pod.scheduler_name == "muster"; }

const Lifecycle* LifecycleOf(const ClusterState& state, const std::string& gang) {
  const auto* workload = state.Find<Group>(WorkloadNameOf(gang));
  return workload ? &workload->lifecycle : nullptr;
}

bool HasEnded(const ClusterState& state, const Pod& pod) {
  const Lifecycle* lifecycle = LifecycleOf(state, GangOf(pod));
  return lifecycle && lifecycle->ended;
}

bool IsPreemptible(const ClusterState& state, const Pod& pod) {
  return WishesOf(pod).preemptible != false || HasEnded(state, pod);
}

const Wishes& WishesOf(const Pod& pod) {
  static const Wishes kNone;
  return pod.wishes ? *pod.wishes : kNone;
}

const Relations& RelationsOf(const Pod& pod) {
  static const Relations kNone;
  return pod.relations ? *pod.relations : kNone;
}

std::vector<std::string> GpusOf(const Grants& grants) {
  std::vector<std::string> uuids;
  uuids.reserve(grants.gpus.size());
  for (const GpuGrant& gpu : grants.gpus) uuids.push_back(gpu.uuid);
  for (const ClaimGrant& claim : grants.claims) {
    for (const AllocatedDevice& device : claim.allocation.devices) uuids.push_back(device.id.name);
  }
  return uuids;
}

std::vector<std::string> GpusOf(const ClusterState& state, const Pod& bound) {
  std::vector<std::string> uuids = bound.gpus;
  for (const ClaimUse& use : RelationsOf(bound).device_claims) {
    const auto* claim = state.Find<ResourceClaim>(use.name);
    if (!claim || !claim->allocation) continue;
    for (const AllocatedDevice& device : claim->allocation->devices) uuids.push_back(device.id.name);
  }
  return uuids;
}

std::span<const Evict> StopsIn(const Decision& decision) {
  if (const auto* suspend = std::get_if<Suspend>(&decision)) return suspend->pods;
  const auto* evict = std::get_if<Evict>(&decision);
  return {evict, evict && !evict->only_hastens ? 1U : 0U};
}

std::string NameIn(std::string_view text) {
  constexpr std::string_view kPrefix = "ml/";
  const size_t at = text.find(kPrefix);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + kPrefix.size());
  return std::string(text.substr(0, text.find_first_of(" ,:;.")));
}

}  // namespace muster::properties
