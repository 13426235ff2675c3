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

void AddContainerGrants(std::string_view container, const std::string& pod, std::vector<DeviceGrant>& grants) {
  for (std::string_view devices : Repeated(container, kContainerDevices)) {
    std::string_view resource = Single(devices, kDevicesResource);
    bool of_gpus = resource.starts_with("nvidia.com/gpu") || resource.starts_with("nvidia.com/mig");
    for (std::string_view id : Repeated(devices, kDevicesIds)) {
      if (of_gpus || IsGpuUuid(id)) grants.push_back({.pod = pod, .device = std::string(id)});
    }
  }
  for (std::string_view claim : Repeated(container, kContainerClaims)) {
    for (std::string_view resource : Repeated(claim, kClaimResources)) {
      if (Single(resource, kResourceDriver) != "gpu.nvidia.com") continue;
      grants.push_back({.pod = pod, .device = std::string(Single(resource, kResourceDevice))});
    }
  }
}

// Shared GPUs have ids like `<uuid>::3` or `<uuid>-3`, and DRA's partitions names like `gpu-2-mig-1g5gb-19-0`.
bool NamesGpu(std::string_view device, const GpuReading& gpu) {
  auto starts_with_word = [&](const std::string& word) {
    return device.starts_with(word) &&
           (device.size() == word.size() || device[word.size()] == ':' || device[word.size()] == '-');
  };
  return starts_with_word(gpu.sample.uuid) || (gpu.minor && starts_with_word(fmt::format("gpu-{}", *gpu.minor)));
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
    return std::ranges::any_of(reading.gpus, [&](const GpuReading& gpu) { return NamesGpu(grant.device, gpu); });
  };
  bool all_traced = std::ranges::all_of(grants, [&](const DeviceGrant& g) { return IsGpuUuid(g.device) || traced(g); });
  for (GpuReading& gpu : reading.gpus) {
    std::set<std::string> pods;
    for (const DeviceGrant& grant : grants) {
      if (NamesGpu(grant.device, gpu)) pods.insert(grant.pod);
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
