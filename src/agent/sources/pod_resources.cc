#include "agent/sources/pod_resources.h"

#include <fmt/format.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "agent/fetch.h"

namespace muster {
namespace {

// The strings or messages in one field of a message.
std::vector<std::string_view> Repeated(std::string_view message, uint32_t field) {
  std::vector<std::string_view> values;
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next(field, protozero::pbf_wire_type::length_delimited)) {
    protozero::data_view value = reader.get_view();
    values.emplace_back(value.data(), value.size());
  }
  return values;
}

std::string_view Single(std::string_view message, uint32_t field) {
  std::vector<std::string_view> values = Repeated(message, field);
  return values.empty() ? std::string_view() : values.back();
}

// Field numbers in the kubelet's podresources/v1/api.proto.
constexpr uint32_t kResponsePods = 1;
constexpr uint32_t kPodName = 1, kPodNamespace = 2, kPodContainers = 3;
constexpr uint32_t kContainerDevices = 2, kContainerClaims = 5;
constexpr uint32_t kDevicesResource = 1, kDevicesIds = 2;
constexpr uint32_t kClaimResources = 4;
constexpr uint32_t kResourceDriver = 2, kResourceDevice = 4;

// With `nvidia.com/gpu.shared`, and AMD's partitions, such as `amd.com/cpx_nps4`.
bool IsGpuResourceName(std::string_view name) {
  return name.starts_with("nvidia.com/gpu") || name.starts_with("nvidia.com/mig") || name.starts_with("amd.com/gpu") ||
         (name.starts_with("amd.com/") && name.find("_nps") != std::string_view::npos);
}

void AddContainerGrants(std::string_view container, const std::string& pod, std::vector<DeviceGrant>& grants) {
  for (std::string_view devices : Repeated(container, kContainerDevices)) {
    const bool of_gpus = IsGpuResourceName(Single(devices, kDevicesResource));
    for (std::string_view id : Repeated(devices, kDevicesIds)) {
      const bool of_gpu = of_gpus || IsGpuUuid(id) || id.starts_with("MIG-");
      grants.push_back({.pod = pod, .device = std::string(id), .of_gpu = of_gpu});
    }
  }
  for (std::string_view claim : Repeated(container, kContainerClaims)) {
    for (std::string_view resource : Repeated(claim, kClaimResources)) {
      const std::string_view driver = Single(resource, kResourceDriver);
      const std::string_view device = Single(resource, kResourceDevice);
      if (driver == "gpu.nvidia.com") grants.push_back({.pod = pod, .device = std::string(device)});
      // Its names look like NVIDIA's, but their numbers mean something else.
      if (driver == "gpu.amd.com") grants.push_back({.pod = pod, .device = fmt::format("{}/{}", driver, device)});
    }
  }
}

// Shared GPUs have ids like `<uuid>::3` or `<uuid>-3`, DRA's partitions names like `gpu-2-mig-1g5gb-19-0`, GKE's
// devices ids like `nvidia2/gi1`, and partitions under old drivers UUIDs like `MIG-<uuid>/1/0`.
bool NamesGpu(const DeviceGrant& grant, const GpuReading& gpu) {
  const std::string_view device = grant.device;
  auto starts_with_word = [&](const std::string& word) {
    return device.starts_with(word) && (device.size() == word.size() ||
                                        std::string_view(":-/").find(device[word.size()]) != std::string_view::npos);
  };
  if (starts_with_word(gpu.sample.uuid) || (!gpu.bus_id.empty() && CanonicalBusId(device) == gpu.bus_id)) return true;
  if (starts_with_word("MIG-" + gpu.sample.uuid) || std::ranges::any_of(gpu.partitions, starts_with_word)) return true;
  return grant.of_gpu && gpu.minor &&
         (starts_with_word(fmt::format("gpu-{}", *gpu.minor)) || starts_with_word(fmt::format("nvidia{}", *gpu.minor)));
}

}  // namespace

std::vector<DeviceGrant> ParsePodResources(std::string_view message) {
  std::vector<DeviceGrant> grants;
  try {
    for (std::string_view pod : Repeated(message, kResponsePods)) {
      std::string name = fmt::format("{}/{}", Single(pod, kPodNamespace), Single(pod, kPodName));
      for (std::string_view container : Repeated(pod, kPodContainers)) AddContainerGrants(container, name, grants);
    }
  } catch (const protozero::exception& error) {
    throw SourceError(fmt::format("the kubelet's list of pod resources is malformed: {}", error.what()));
  }
  return grants;
}

std::vector<DeviceGrant> ListPodResources(const std::string& socket_path, Duration timeout) {
  return ParsePodResources(CallGrpc(socket_path, "v1.PodResourcesLister/List", timeout));
}

void AddUsers(const std::vector<DeviceGrant>& grants, Reading& reading) {
  auto traced = [&](const DeviceGrant& grant) {
    return std::ranges::any_of(reading.gpus, [&](const GpuReading& gpu) { return NamesGpu(grant, gpu); });
  };
  bool all_traced =
      std::ranges::all_of(grants, [&](const DeviceGrant& g) { return !g.of_gpu || IsGpuUuid(g.device) || traced(g); });
  for (GpuReading& gpu : reading.gpus) {
    std::set<std::string> pods;
    for (const DeviceGrant& grant : grants) {
      if (NamesGpu(grant, gpu)) pods.insert(grant.pod);
    }
    if (all_traced || !pods.empty()) gpu.users.emplace(pods.begin(), pods.end());
  }
  for (const DeviceGrant& grant : grants) {
    if (traced(grant) || !IsGpuUuid(grant.device)) continue;
    std::vector<std::string>& pods = reading.users_of_unlisted[grant.device.substr(0, grant.device.find("::"))];
    auto place = std::ranges::lower_bound(pods, grant.pod);
    if (place == pods.end() || *place != grant.pod) pods.insert(place, grant.pod);
  }
}

}  // namespace muster
