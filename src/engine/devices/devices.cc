#include "engine/devices/devices.h"

#include <algorithm>
#include <climits>
#include <span>
#include <utility>
#include <variant>

#include "engine/base/catalog.h"
#include "engine/devices/claims_check.h"
#include "engine/devices/fitness.h"
#include "engine/devices/selections.h"

namespace muster {
namespace {

void AddKindOf(const DeviceState& gpu, std::vector<GpuKind>& kinds) {
  const auto* model = std::get_if<std::string>(gpu.spec->Attribute(gpu.slice->driver + "/productName"));
  GpuKind kind{GpuModelWords(model ? *model : ""), static_cast<int64_t>(gpu.memory / kNanosPerUnit)};
  if (std::ranges::count(kinds, kind) == 0) kinds.push_back(std::move(kind));
}

}  // namespace

bool Devices::Set(const Object& object) {
  in_use_ |= std::holds_alternative<ResourceClaim>(object) || std::holds_alternative<ClaimTemplate>(object);
  if (const auto* claim = std::get_if<ResourceClaim>(&object)) return world_.claims.Set(*claim);
  if (world_.templates.Set(object)) return true;
  bool changed = true;
  if (const auto* slice = std::get_if<ResourceSlice>(&object)) {
    claim_sets_.NoteSizes(*slice);
    changed = world_.inventory.Set(*slice);
  } else if (world_.classes.Set(object)) {
    ClassesChanged();
  } else {
    changed = world_.fitness.Set(object);
  }
  in_use_ |= changed;
  stale_ |= changed;
  return changed;
}

bool Devices::Forget(const Object& object) {
  if (const auto* claim = std::get_if<ResourceClaim>(&object)) return world_.claims.Forget(claim->ref);
  if (world_.templates.Forget(object)) return true;
  bool changed = true;
  if (const auto* slice = std::get_if<ResourceSlice>(&object)) {
    changed = world_.inventory.Forget(slice->ref.name);
  } else if (world_.classes.Forget(object)) {
    ClassesChanged();
  } else {
    changed = world_.fitness.Forget(object);
  }
  stale_ |= changed;
  return changed;
}

void Devices::ClassesChanged() {
  world_.fitness.ClassesChanged();
  class_of_resource_.clear();
  for (const auto& [name, device_class] : world_.classes) {
    class_of_resource_["deviceclass.resource.kubernetes.io/" + name] = &device_class;
    if (device_class.extended_resource.empty()) continue;
    // The newest class wins, then the first by name.
    const DeviceClass*& winner = class_of_resource_[device_class.extended_resource];
    if (winner == nullptr || winner->created < device_class.created) winner = &device_class;
  }
}

std::optional<std::vector<DeviceSupply>> Devices::Refresh() {
  if (!in_use_) return std::nullopt;
  world_.inventory.Refresh();
  stale_ |= std::exchange(refreshed_inventory_, world_.inventory.version()) != world_.inventory.version();
  if (!std::exchange(stale_, false)) return std::nullopt;
  ++version_;
  claim_sets_.Invalidate();
  world_.fitness.Refresh(world_.inventory, world_.classes, world_.selections);

  std::vector<DeviceSupply> supplies(world_.nodes.size());
  for (size_t i = 0; i < world_.inventory.size(); ++i) {
    const DeviceState& device = world_.inventory[DeviceIndex(i)];
    if (!device.node) continue;
    supplies[Index(*device.node)].gpus += device.spec->kind == Device::Kind::kGpu ? 1 : 0;
    supplies[Index(*device.node)].any_gpus |= device.spec->kind != Device::Kind::kOther;
    if (device.spec->kind == Device::Kind::kGpu) AddKindOf(device, supplies[Index(*device.node)].kinds);
  }
  for (const auto& [resource, device_class] : class_of_resource_) {
    const std::shared_ptr<const Selection> selection = world_.selections.Select(device_class->selectors, {});
    for (size_t node = 0; node < supplies.size(); ++node) {
      int64_t count = 0;
      for (const DeviceGroup* group : world_.inventory.GroupsOn(NodeId(node))) {
        count += std::ranges::count_if(group->devices, [&](DeviceIndex device) { return selection->Has(device); });
      }
      if (count > 0) supplies[node].extended.Set(resource, count);
    }
  }
  return supplies;
}

std::vector<DeviceRequest> Devices::ExtendedRequests(const Pod& pod) {
  std::vector<DeviceRequest> requests;
  const auto add = [&](const std::string& resource, int64_t amount) {
    const auto backed = class_of_resource_.find(resource);
    if (backed == class_of_resource_.end() || !world_.selections.Select(backed->second->selectors, {})->matches_any)
      return;
    requests.push_back({.name = resource,
                        .device_class = backed->second->ref.name,
                        .count = static_cast<int>(std::min<int64_t>(amount, INT_MAX)),
                        .gpu_milli = kWholeGpu});
  };
  for (const auto& [resource, amount] : pod.demands->requests) add(resource, amount);
  if (pod.demands->direct_or_named()) add(std::string(kGpu), pod.demands->direct_gpus.count);
  return requests;
}

std::unique_ptr<NodeCheck> Devices::Check(const Pod& pod, const Shape& shape, const GangGpusOn& gang_gpus) {
  const bool has_claims = pod.relations && !pod.relations->device_claims.empty();
  if (!has_claims && class_of_resource_.empty()) return nullptr;
  std::vector<DeviceRequest> extended = ExtendedRequests(pod);
  if (!has_claims && extended.empty()) return nullptr;

  auto check = std::make_unique<ClaimsCheck>(world_, pod, shape, gang_gpus);
  std::string problem;
  for (size_t i = 0; has_claims && problem.empty() && i < pod.relations->device_claims.size(); ++i) {
    problem = check->AddClaim(pod.relations->device_claims[i]);
  }
  if (problem.empty() && !extended.empty()) problem = check->AddExtendedResources(std::move(extended));
  if (problem.empty()) problem = check->SelectorProblem();
  if (!problem.empty()) return std::make_unique<ProblemCheck>(std::move(problem));
  return check;
}

void Devices::AddGpuUuids(const Pod& pod, std::vector<std::string>& uuids) {
  const auto add = [&](const ClaimRecord* record) {
    if (record->allocation() == nullptr) return;
    for (const AllocatedDevice& allocated : record->allocation()->devices) {
      if (allocated.admin_access) continue;
      const DeviceState& device = world_.inventory[world_.inventory.Intern(allocated.id)];
      if (device.spec != nullptr && !GpuUuidOf(device).empty()) uuids.emplace_back(GpuUuidOf(device));
    }
  };
  const std::span<ClaimRecord* const> reserved = world_.claims.ReservedFor(pod.ref.uid);
  std::ranges::for_each(reserved, add);
  if (!pod.relations) return;
  // A claim may be reserved for the pod's PodGroup instead.
  for (const ClaimUse& use : pod.relations->device_claims) {
    const ClaimRecord* record = use.pod_group.empty() || use.anew ? nullptr : world_.claims.Find(PathOf(pod, use));
    if (record != nullptr && std::ranges::count(reserved, record) == 0) add(record);
  }
}

std::vector<const DeviceState*> Devices::On(NodeId node) const {
  std::vector<const DeviceState*> devices;
  if (!in_use_) return devices;
  for (const DeviceGroup* group : world_.inventory.GroupsOn(node)) {
    for (const DeviceIndex index : group->devices) devices.push_back(&world_.inventory[index]);
  }
  return devices;
}

bool Devices::Uses(const Pod& pod, const Grants& grants, const DeviceId& device) const {
  const auto lists = [&device](const AllocationResult& allocation) {
    return std::ranges::any_of(allocation.devices, [&](const auto& d) { return d.id == device && !d.admin_access; });
  };
  if (std::ranges::any_of(grants.claims, lists, &ClaimGrant::allocation)) return true;
  return pod.relations && std::ranges::any_of(pod.relations->device_claims, [&](const ClaimUse& use) {
           const ClaimRecord* record = use.anew ? nullptr : world_.claims.Find(PathOf(pod, use));
           return record != nullptr && record->allocation() != nullptr && lists(*record->allocation());
         });
}

}  // namespace muster
