// The field numbers are those of pluginregistration/v1, deviceplugin/v1beta1 and dra/v1 in the kubelet's API.

#include "tests/node/kubelet_plugins.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <protozero/pbf_reader.hpp>
#include <vector>

#include "tests/support/protobuf.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

std::vector<std::string> ValuesOfField(std::string_view message, uint32_t field) {
  std::vector<std::string> values;
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next(field)) values.push_back(reader.get_string());
  return values;
}

std::string MapEntry(uint32_t field, std::string_view key, std::string_view value) {
  return BytesField(field, BytesField(1, key) + BytesField(2, value));
}

// With no endpoint in the answer, the kubelet makes its other calls on the same socket.
std::optional<GrpcReply> AnswerRegistration(std::string_view method, std::string_view type, std::string_view name,
                                            std::string_view version) {
  if (method == "pluginregistration.Registration/GetInfo") {
    return GrpcReply{BytesField(1, type) + BytesField(2, name) + BytesField(4, version)};
  }
  if (method == "pluginregistration.Registration/NotifyRegistrationStatus") return GrpcReply{};
  return std::nullopt;
}

// Under a new name each time, or the kubelet could take a plugin for the one that has just left.
std::filesystem::path NewPluginSocket(const RealNode& node) {
  static int count = 0;
  return node.Path(fmt::format("/var/lib/kubelet/plugins_registry/{}.sock", ++count));
}

}  // namespace

StandInDevicePlugin::StandInDevicePlugin(ControlPlane& control_plane, const RealNode& node)
    : api_(control_plane.api()), node_(node) {
  server_.emplace(NewPluginSocket(node), std::bind_front(&StandInDevicePlugin::Answer, this));
  AwaitAllocatable(node.gpus().size());
}

StandInDevicePlugin::~StandInDevicePlugin() {
  server_.reset();
  EXPECT_NO_THROW(AwaitAllocatable(0));
}

void StandInDevicePlugin::AwaitAllocatable(size_t count) {
  WaitUntil(fmt::format("{} has {} allocatable GPUs", node_.name(), count), [&] {
    return api_.Get("nodes", node_.name())["status"]["allocatable"]["nvidia.com/gpu"].String("0") ==
           std::to_string(count);
  });
}

std::optional<GrpcReply> StandInDevicePlugin::Answer(std::string_view method, std::string_view request) const {
  GrpcReply reply;
  if (method == "v1beta1.DevicePlugin/ListAndWatch") {
    for (const std::string& uuid : node_.gpus()) {
      reply.message += BytesField(1, BytesField(1, uuid) + BytesField(2, "Healthy"));
    }
    reply.stream_stays_open = true;
  } else if (method == "v1beta1.DevicePlugin/Allocate") {
    for (const std::string& container : ValuesOfField(request, 1)) {
      const std::string uuids = fmt::to_string(fmt::join(ValuesOfField(container, 1), ","));
      reply.message += BytesField(1, MapEntry(1, "NVIDIA_VISIBLE_DEVICES", uuids));
    }
  } else if (method != "v1beta1.DevicePlugin/GetDevicePluginOptions") {
    return AnswerRegistration(method, "DevicePlugin", "nvidia.com/gpu", "v1beta1");
  }
  return reply;
}

StandInDraDriver::StandInDraDriver(ControlPlane& control_plane, const RealNode& node)
    : control_plane_(control_plane),
      node_(node),
      server_(NewPluginSocket(node), std::bind_front(&StandInDraDriver::Answer, this)) {
  std::string devices;
  for (size_t minor = 0; minor < node.gpus().size(); ++minor) {
    devices += fmt::format(R"(
  - name: gpu-{}
    attributes: {{type: {{string: gpu}}, uuid: {{string: {}}}, productName: {{string: Stand-in 80GB}}}}
    capacity: {{memory: {{value: 80Gi}}}})",
                           minor, node.gpus()[minor]);
  }
  control_plane.api().Apply(fmt::format(R"(
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {{name: gpu.nvidia.com}}
spec: {{selectors: [{{cel: {{expression: "device.driver == 'gpu.nvidia.com'"}}}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {{name: {0}}}
spec:
  driver: gpu.nvidia.com
  nodeName: {0}
  pool: {{name: {0}, generation: 1, resourceSliceCount: 1}}
  devices: {1})",
                                        node.name(), devices));
}

StandInDraDriver::~StandInDraDriver() {
  EXPECT_NO_THROW(control_plane_.api().Delete("resourceslices.resource.k8s.io", node_.name()));
}

std::map<std::string, std::set<std::string>> StandInDraDriver::Prepared() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::set<std::string>> by_pod;
  for (const auto& [uid, claim] : prepared_) by_pod[claim.pod].insert(claim.gpus.begin(), claim.gpus.end());
  return by_pod;
}

std::optional<GrpcReply> StandInDraDriver::Answer(std::string_view method, std::string_view request) {
  const bool prepare = method == "k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin/NodePrepareResources";
  if (!prepare && method != "k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin/NodeUnprepareResources") {
    return AnswerRegistration(method, "DRAPlugin", "gpu.nvidia.com", "v1.DRAPlugin");
  }
  const std::lock_guard lock(mutex_);
  GrpcReply reply;
  for (const std::string& claim : ValuesOfField(request, 1)) {
    const std::string uid = ValuesOfField(claim, 2).at(0);
    if (!prepare) prepared_.erase(uid);
    reply.message += MapEntry(1, uid, prepare ? Prepare(claim) : "");
  }
  return reply;
}

// The kubelet only names the claim. Its devices are read from the API server.
std::string StandInDraDriver::Prepare(std::string_view claim) {
  const AdminApi::Reply reply =
      AdminApi(control_plane_.kubeconfig())
          .Call("GET", fmt::format("/apis/resource.k8s.io/v1/namespaces/{}/resourceclaims/{}",
                                   ValuesOfField(claim, 1).at(0), ValuesOfField(claim, 3).at(0)));
  if (!reply.ok()) return BytesField(2, "cannot read the claim: " + reply.body);
  const ApiObject stored(reply.body);
  PreparedClaim prepared = {.pod = std::string(stored["status"]["reservedFor"].Items().at(0)["name"].String())};
  std::string devices;
  for (const Json& result : stored["status"]["allocation"]["devices"]["results"].Items()) {
    if (result["pool"].String() != node_.name()) return BytesField(2, "a device is another node's: " + result.Dump());
    const std::string name(result["device"].String());
    prepared.gpus.insert(node_.gpus().at(std::stoi(name.substr(name.find('-') + 1))));
    devices += BytesField(1, BytesField(1, result["request"].String()) + BytesField(2, node_.name()) +
                                 BytesField(3, name) + BytesField(4, "k8s.gpu.nvidia.com/device=" + name));
  }
  prepared_[stored.uid()] = prepared;
  return devices;
}

}  // namespace muster
