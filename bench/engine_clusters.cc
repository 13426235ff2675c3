#include "bench/engine_clusters.h"

#include <fmt/format.h>

#include "tests/engine/builders.h"

namespace muster {
namespace {

constexpr const char* kGpuClass = "gpu.example.com";
constexpr const char* kNicClass = "nic.example.com";
constexpr const char* kPcieRoot = "resource.kubernetes.io/pcieRoot";

ObjectRef ClaimOf(const ObjectRef& pod) { return {std::string(kResourceClaimKind), pod.ns, pod.name, "c" + pod.uid}; }

}  // namespace

std::string BenchCluster::NodeName(int index) { return fmt::format("gpu-node-{:05}", index); }

BenchCluster::BenchCluster(int nodes, Route route) {
  engine.KeepAccounts();
  for (const std::string driver : {kGpuClass, kNicClass}) {
    if (route >= Route::kDra)
      engine.Set(DeviceClass{.ref = {.name = driver}, .selectors = {"device.driver == '" + driver + "'"}});
  }
  for (int i = 0; i < nodes; ++i) {
    Node node = GpuMachine(NodeName(i), kGpusPerNode);
    const std::string rack = fmt::to_string(i / 16);
    const std::string block = fmt::to_string(i / 1024);
    node.labels = {{kHostLabel, node.ref.name}, {kRackLabel, rack}, {kBlockLabel, block}};
    if (route == Route::kDirect) engine.Set(ServeDirectly(node));
    if (route >= Route::kDra) {
      node.allocatable.Erase(kGpu);
      PublishDevices(node.ref.name, route == Route::kDraWithStrayNic);
    }
    engine.Set(std::move(node));
  }
}

void BenchCluster::PublishDevices(const std::string& node, bool stray_nic) {
  for (const bool gpus : {true, false}) {
    const std::string driver = gpus ? kGpuClass : kNicClass;
    ResourceSlice slice{.ref = {.name = node + driver}, .driver = driver, .pool = node, .reach = {node}};
    for (int i = 0; i < kGpusPerNode; ++i) {
      const int root = stray_nic && !gpus && i == kGpusPerNode - 1 ? i : i / 2;
      slice.devices.push_back({.name = fmt::format("device-{}", i),
                               .kind = gpus ? Device::Kind::kGpu : Device::Kind::kOther,
                               .attributes = {{kPcieRoot, fmt::format("pci{}", root)}}});
    }
    engine.Set(std::move(slice));
  }
}

DeviceId BenchCluster::GpuId(int node, int index) {
  return {kGpuClass, NodeName(node), fmt::format("device-{}", index)};
}

ResourceClaim BenchCluster::ClaimOfGpus(int count) {
  return {.requests = {{{.name = "gpus", .device_class = kGpuClass, .count = count}}}};
}

ResourceClaim BenchCluster::ClaimOfPairs(int count) {
  ResourceClaim claim;
  for (int i = 0; i < count; ++i) {
    const std::string gpu = fmt::format("gpu{}", i);
    const std::string nic = fmt::format("nic{}", i);
    claim.requests.push_back({{.name = gpu, .device_class = kGpuClass}});
    claim.requests.push_back({{.name = nic, .device_class = kNicClass}});
    claim.constraints.push_back({{gpu, nic}, kPcieRoot});
  }
  return claim;
}

void BenchCluster::GiveClaim(Pod& pod, ResourceClaim claim) {
  any_claims_ = true;
  claim.ref = ClaimOf(pod.ref);
  claim.controller_uid = pod.ref.uid;
  pod.relations = std::make_shared<const Relations>(Relations{.device_claims = {{claim.ref.name, /*generated=*/true}}});
  engine.Set(std::move(claim));
}

void BenchCluster::End(const ObjectRef& pod) {
  engine.Remove(Pod{.ref = pod});
  if (any_claims_) engine.Remove(ResourceClaim{.ref = ClaimOf(pod)});
}

void KeepApart(Pod& pod, const std::string& job) {
  pod.labels = {{"job", job}};
  const PodAffinityTerm term{.selector = LabelSelector{{{"job", Requirement::Op::kIn, {job}}}},
                             .namespaces = {pod.ref.ns},
                             .topology_key = std::string(kHostLabel)};
  pod.relations = std::make_shared<const Relations>(Relations{.anti_affinity = {term}});
}

Pod BenchCluster::NewPod(std::shared_ptr<const Demands> demands) {
  return {.ref = PodRef(pods_++), .created = now, .scheduler_name = "muster", .demands = std::move(demands)};
}

ObjectRef BenchCluster::PodRef(uint64_t number) {
  return {"Pod", "ml", fmt::format("training-run-{}", number), fmt::format("00000000-0000-4000-8000-{:012}", number)};
}

std::vector<Decision> BenchCluster::Settle() {
  std::vector<Decision> actions;
  do {
    for (Decision& decision : decide ? decide() : engine.Decide(now)) {
      if (const auto* bind = std::get_if<Bind>(&decision)) engine.BindEnded(bind->pod, BindOutcome::kBound);
      if (std::holds_alternative<Bind>(decision) || std::holds_alternative<Evict>(decision))
        actions.push_back(std::move(decision));
    }
  } while (engine.NextWake() <= now);
  return actions;
}

}  // namespace muster
