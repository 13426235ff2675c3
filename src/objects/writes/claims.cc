#include "objects/writes/claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <random>

#include "objects/dra/parts.h"
#include "objects/writes/patch.h"

namespace muster {
namespace {

std::string RandomUuid(std::mt19937_64& random) {
  const uint64_t high = random();
  const uint64_t low = random();
  return fmt::format("{:08x}-{:04x}-4{:03x}-8{:03x}-{:012x}", high >> 32U, high >> 16U & 0xFFFFU, high & 0xFFFU,
                     low >> 52U, low & 0xFFFF'FFFF'FFFFU);
}

boost::json::object ResultJson(const AllocatedDevice& device, std::mt19937_64& random) {
  boost::json::object result{
      {"request", device.request}, {"driver", device.id.driver}, {"pool", device.id.pool}, {"device", device.id.name}};
  if (device.admin_access) result["adminAccess"] = true;
  if (!device.tolerations.empty()) result["tolerations"] = boost::json::parse(device.tolerations);
  if (!device.skipped_node_operations.empty()) {
    result["skipNodeOperations"] = boost::json::value_from(device.skipped_node_operations);
  }
  if (!device.shared) return result;
  result["shareID"] = RandomUuid(random);
  boost::json::object& consumed = result["consumedCapacity"].emplace_object();
  for (const auto& [name, amount] : device.consumed) consumed[name] = FormatNanos(amount);
  return result;
}

boost::json::object AllocationJson(const AllocationResult& allocation, uint64_t share_seed) {
  std::mt19937_64 random(share_seed);
  boost::json::array results;
  for (const AllocatedDevice& device : allocation.devices) results.emplace_back(ResultJson(device, random));
  boost::json::array config;
  for (const DeviceConfig& entry : allocation.config) {
    config.push_back({{"source", entry.from_class ? "FromClass" : "FromClaim"},
                      {"requests", boost::json::value_from(entry.requests)},
                      {"opaque", boost::json::parse(entry.opaque)}});
  }
  boost::json::object json;
  json["devices"] = {{"results", std::move(results)}, {"config", std::move(config)}};
  if (allocation.nodes) json["nodeSelector"] = NodeSelectorJson(*allocation.nodes);
  return json;
}

Change ClaimStatusPatch(const Json& claim, boost::json::object status) {
  boost::json::object patch;
  patch["status"] = std::move(status);
  Change change = GuardedPatch(claim, std::move(patch));
  change.status_subresource = true;
  return change;
}

boost::json::array ConsumersExcept(const Json& claim, std::string_view uid) {
  boost::json::array consumers;
  for (const Json& consumer : claim["status"]["reservedFor"].Items()) {
    if (consumer["uid"].String() != uid) consumers.push_back(ToJsonValue(consumer));
  }
  return consumers;
}

}  // namespace

Write ClaimFinalizerWrite(const ObjectRef& claim, const std::string& api_version) {
  return {.method = "PATCH",
          .path = ObjectPath(claim, api_version),
          .content_type = "application/strategic-merge-patch+json",
          .body = fmt::format(R"({{"metadata":{{"uid":"{}","finalizers":["{}"]}}}})", claim.uid, kClaimFinalizer)};
}

Change ReserveClaim(const Json& claim, const ClaimGrant& grant, const std::vector<ObjectRef>& pods,
                    uint64_t share_seed) {
  const AllocationResult& allocation = grant.allocation;
  ResourceClaim state;
  ReadClaimState(claim, state);
  if (state.terminating) return {.need = Change::Need::kImpossible, .why = "it is being deleted"};
  if (state.allocation && !std::ranges::equal(state.allocation->devices, allocation.devices, {}, &AllocatedDevice::id,
                                              &AllocatedDevice::id)) {
    return {.need = Change::Need::kImpossible, .why = "someone else gave it other devices"};
  }
  if (!state.allocation && !state.finalized) return {.need = Change::Need::kWait, .why = "its finalizer was removed"};

  if (grant.of_pod_group && state.reserved_for_its_group()) return {};

  boost::json::array consumers = ConsumersExcept(claim, {});
  for (const ObjectRef& pod : pods) {
    if (std::ranges::count(state.reserved_for, pod.uid) > 0) continue;
    consumers.push_back({{"resource", "pods"}, {"name", pod.name}, {"uid", pod.uid}});
  }
  if (consumers.size() == state.reserved_for.size()) return {};
  // Pods are listed while they can be, so that preempting them frees the devices. The last place is kept for the group.
  if (grant.of_pod_group && consumers.size() >= kMaxClaimReservations) {
    consumers.resize(state.reserved_for.size());
    consumers.push_back({{"apiGroup", "scheduling.k8s.io"},
                         {"resource", "podgroups"},
                         {"name", state.pod_group},
                         {"uid", state.controller_uid}});
  }
  boost::json::object status;
  status["reservedFor"] = std::move(consumers);
  if (!state.allocation) status["allocation"] = AllocationJson(allocation, share_seed);
  return ClaimStatusPatch(claim, std::move(status));
}

Change ReleaseClaim(const Json& claim, const std::string& pod_uid) {
  ResourceClaim state;
  ReadClaimState(claim, state);
  if (std::ranges::count(state.reserved_for, pod_uid) == 0) return {};
  boost::json::object status;
  status["reservedFor"] = ConsumersExcept(claim, pod_uid);
  // Without the finalizer, no scheduler allocated it, and its devices are not ours to take away.
  if (state.reserved_for.size() == 1 && state.finalized) {
    status["allocation"] = nullptr;
    status["devices"] = nullptr;
  }
  return ClaimStatusPatch(claim, std::move(status));
}

}  // namespace muster
