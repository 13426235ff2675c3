// Dynamic resource allocation on whichever Kubernetes is installed, from 1.32 on. Muster takes the newest version of
// resource.k8s.io that it finds. The manifests here are in v1beta1, which they all serve.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

class OlderDra : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!FindProgram("kube-controller-manager") || !FindProgram("kube-scheduler")) {
      GTEST_SKIP() << "needs kube-controller-manager and kube-scheduler";
    }
    UseOwnControlPlane(
        {.feature_gates = "DynamicResourceAllocation=true", .api_server_flags = {"--runtime-config=api/beta=true"}});
    Adopt(control_plane().StartControllerManager("resourceclaim-controller"));
    api().ApplyFile("deploy/chart/crds/gpunodes.yaml");
    api().ApplyFile("deploy/chart/crds/resourceclasses.yaml");
    Apply(NodeManifest({.name = "n1", .gpus = 0}) + R"(
---
apiVersion: resource.k8s.io/v1beta1
kind: DeviceClass
metadata: {name: gpu.nvidia.com}
spec: {config: [{opaque: {driver: gpu.nvidia.com, parameters: {from: class}}}]}
---
apiVersion: resource.k8s.io/v1beta1
kind: ResourceClaimTemplate
metadata: {name: one}
spec: {spec: {devices: {requests: [{name: gpu, deviceClassName: gpu.nvidia.com}]}}}
---
apiVersion: resource.k8s.io/v1beta1
kind: ResourceSlice
metadata: {name: n1}
spec:
  driver: gpu.nvidia.com
  nodeName: n1
  pool: {name: n1, generation: 1, resourceSliceCount: 1}
  devices:
  - {name: t4, basic: {attributes: {uuid: {string: GPU-0}, productName: {string: Tesla T4}},
                       capacity: {memory: {value: 16Gi}}}}
  - {name: l4, basic: {attributes: {uuid: {string: GPU-1}, productName: {string: NVIDIA L4}},
                       capacity: {memory: {value: 24Gi}}}}
  - {name: a100, basic: {attributes: {uuid: {string: GPU-2}, productName: {string: NVIDIA A100}},
                         capacity: {memory: {value: 80Gi}}}}
---
apiVersion: muster.dev/v1
kind: GpuNode
metadata: {name: n1}
status: {gpus: [{uuid: GPU-0}, {uuid: GPU-1}, {uuid: GPU-2}]}
---
apiVersion: muster.dev/v1
kind: ResourceClass
metadata: {name: l4}
spec: {resourceName: example.com/l4, route: dra, selector: {models: [L4], minMemory: 20Gi}})");
  }

  // The devices of the claims that are reserved for these pods, or with none given, for nobody.
  std::vector<std::string> DevicesOf(const std::vector<std::string>& pods) {
    std::vector<std::string> devices;
    for (const ApiObject& claim : api().List("resourceclaims.resource.k8s.io")) {
      const std::vector<Json> users = claim["status"]["reservedFor"].Items();
      if (users.empty() ? !pods.empty() : std::ranges::count(pods, users[0]["name"].String()) == 0) continue;
      for (const Json& result : claim["status"]["allocation"]["devices"]["results"].Items()) {
        devices.emplace_back(result["device"].String());
      }
    }
    std::ranges::sort(devices);
    return devices;
  }

  const std::string one_gpu_ = "resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]";
};

TEST_F(OlderDra, TheWebhooksClaimsAndAGangsAreAllocatedAndOutliveARestart) {
  Process& muster = StartMuster({.config = "gpuShares: {route: dra}", .webhook_port = FreePort()});
  Eventually("the webhook answers", [&] { return WebhookAnswers(); });
  Apply(PodManifest({.name = "by-class", .requests = {{"example.com/l4", "1"}}}));
  WaitBound({"by-class"});
  EXPECT_THAT(DevicesOf({"by-class"}), testing::ElementsAre("l4"));
  // With no consumable capacity, each share takes a whole GPU.
  Apply(PodManifest(
      {.name = "shares", .annotations = {{"muster.dev/gpu-memory", "8Gi"}, {"muster.dev/gpu-count", "2"}}}));
  WaitBound({"shares"});
  EXPECT_THAT(DevicesOf({"shares"}), testing::ElementsAre("a100", "t4"));

  muster.Kill();
  StartMuster();
  Finish({"by-class"});
  const std::vector<std::string> gang = PodNames(2, "job");
  Apply(PodManifests(2, {.name = "job", .gang = "job", .min_members = 2, .spec = one_gpu_}));
  for (const std::string& pod : gang) WaitForReason(pod, "free devices");
  EXPECT_THAT(DevicesOf(gang), testing::IsEmpty());
  Finish({"shares"});
  WaitBound(gang);
  const std::vector<std::string> devices = DevicesOf(gang);
  ASSERT_EQ(devices.size(), 2U);
  EXPECT_NE(devices[0], devices[1]);
}

TEST_F(OlderDra, AQuarantinedGpuLosesItsPodAndIsWithheldFromKubeScheduler) {
  StartMuster();
  Apply(PodManifest({.name = "ours", .spec = one_gpu_}));
  WaitBound({"ours"});
  ASSERT_THAT(DevicesOf({"ours"}), testing::ElementsAre("t4"));
  api().PatchStatus("gpunodes.muster.dev", "n1",
                    "status: {gpus: [{uuid: GPU-0, health: Quarantined}, {uuid: GPU-1}, {uuid: GPU-2}]}");
  WaitGone({"ours"});
  Eventually("a claim of nobody's has the GPU",
             [&] { return DevicesOf({"ours"}).empty() && DevicesOf({}) == std::vector<std::string>{"t4"}; });

  StartKubeScheduler();
  const std::vector<std::string> theirs = PodNames(2, "theirs");
  Apply(PodManifests(2, {.name = "theirs", .scheduler = "default-scheduler", .spec = one_gpu_}));
  WaitBound(theirs);
  EXPECT_THAT(DevicesOf(theirs), testing::ElementsAre("a100", "l4"));

  api().PatchStatus("gpunodes.muster.dev", "n1", "status: {gpus: [{uuid: GPU-0}, {uuid: GPU-1}, {uuid: GPU-2}]}");
  Apply(PodManifest({.name = "later", .spec = one_gpu_}));
  WaitBound({"later"});
  EXPECT_THAT(DevicesOf({"later"}), testing::ElementsAre("t4"));
  EXPECT_THAT(DevicesOf({}), testing::IsEmpty());
}

}  // namespace
}  // namespace muster
