#include "tests/engine/properties/generators/hardware.h"

#include <fmt/format.h>

#include <utility>

#include "tests/engine/builders.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

constexpr char kLocalClass[] = "local";

// Shareable GPUs admit any number of claims that name no capacity, so only Muster keeps whole ones apart.
ResourceSlice SliceOf(const GpuNode& inventory, bool shareable) {
  const std::string& node = inventory.ref.name;
  ResourceSlice slice{.ref = {.kind = "resource.k8s.io/ResourceSlice", .name = node},
                      .driver = std::string(kGpuDriver),
                      .pool = node,
                      .reach = {node}};
  for (const Gpu& gpu : inventory.gpus) {
    const bool large = slice.devices.size() % 2 == 1;
    slice.devices.push_back({.name = gpu.uuid,
                             .kind = Device::Kind::kGpu,
                             .attributes = {{std::string(kLargeAttribute), large}, {slice.driver + "/uuid", gpu.uuid}},
                             .shareable = shareable});
  }
  return slice;
}

NodeSelector NodesWith(std::string_view label, const std::string& value) {
  return {{{.labels = {{std::string(label), Requirement::Op::kIn, {value}}}}}};
}

void AddBoundVolume(ApiServer& api, const std::string& name, AccessModes access, std::optional<NodeSelector> nodes) {
  const ObjectRef claim{"PersistentVolumeClaim", "ml", name, name};
  api.Apply(VolumeClaim{.ref = claim, .volume_name = name, .bind_completed = true, .access = access});
  api.Apply(Volume{.ref = {.kind = "PersistentVolume", .name = name},
                   .claim = claim,
                   .access = access,
                   .node_affinity = std::move(nodes)});
}

}  // namespace

void AddMachine(ApiServer& api, const Machine& machine) {
  Node node = GpuMachine(machine.name, machine.gpus, machine.rack);
  Node direct = node;
  GpuNode inventory = ServeDirectly(direct);
  if (machine.route == GpuRoute::kDra) {
    node.allocatable.Erase(kGpu);
    api.Apply(SliceOf(inventory, /*shareable=*/machine.rack != "r0"));
  }
  if (machine.resource != kGpu) {
    node.allocatable.Erase(kGpu);
    node.allocatable.Set(machine.resource, machine.gpus);
    for (Gpu& gpu : inventory.gpus) gpu.model = "AMD Instinct MI300X";
  }
  api.Apply(std::move(inventory));
  api.Apply(machine.route == GpuRoute::kDirect ? std::move(direct) : std::move(node));
}

void RemoveMachine(ApiServer& api, const Machine& machine) {
  api.Remove<Node>(machine.name);
  api.Remove<GpuNode>(machine.name);
  api.Remove<ResourceSlice>(machine.name);
}

ClaimUse ClaimFor(ApiServer& api, int gpus, bool large) {
  const std::string device_class(kGpuDriver);
  if (!api.state().Find<DeviceClass>(device_class))
    api.Apply(DeviceClass{.ref = {.kind = "resource.k8s.io/DeviceClass", .name = device_class}});
  const std::string name = fmt::format("{}-{}", large ? "large" : "any", gpus);
  if (!api.state().Find<ClaimTemplate>(name)) {
    DeviceRequest request{.name = "gpu", .device_class = device_class, .count = gpus, .gpu_milli = kWholeGpu};
    if (large) request.selectors = {std::string(kLargeSelector)};
    api.Apply(ClaimTemplate{.ref = {"resource.k8s.io/ResourceClaimTemplate", "ml", name, name},
                            .claim = {.requests = {{request}}}});
  }
  return {.claim_template = name, .entry = "gpu"};
}

void AddSharedVolumes(ApiServer& api) {
  AddBoundVolume(api, std::string(kRackVolumeClaim), {.read_write_many = true}, NodesWith(kRackLabel, "r0"));
  AddBoundVolume(api, std::string(kExclusiveVolumeClaim), {.read_write_once_pod = true}, std::nullopt);
  api.Apply(StorageClass{.ref = {.kind = "storage.k8s.io/StorageClass", .name = kLocalClass},
                         .provisioner = "kubernetes.io/no-provisioner",
                         .waits_for_consumer = true});
}

void AddLocalVolume(ApiServer& api, const std::string& name, const std::string& node) {
  api.Apply(Volume{.ref = {.kind = "PersistentVolume", .name = name, .uid = name},
                   .available = true,
                   .storage_class = kLocalClass,
                   .access = {.read_write_once = true},
                   .node_affinity = NodesWith(kHostLabel, node)});
}

void AddClaimForLocalVolume(ApiServer& api, const std::string& name) {
  api.Apply(VolumeClaim{.ref = {"PersistentVolumeClaim", "ml", name, name},
                        .storage_class = kLocalClass,
                        .access = {.read_write_once = true}});
}

}  // namespace muster::properties
