// Moves with the real agent, kube-scheduler and Prometheus.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "formats/document.h"
#include "server/server.h"
#include "tests/agent/stand_in_gpus.h"
#include "tests/agent/stand_in_pod_resources.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;

constexpr char kOwnedByASet[] =
    "ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: set, uid: set, controller: true}]";

class Moving : public ClusterTest {
 protected:
  // Runs the pod on `node`, and plays the controller that creates it again whenever it is gone.
  void RunOwned(const std::string& node, TestPod pod) {
    pod.metadata = kOwnedByASet;
    RunOn(node, pod);
    AddStandIn([this, pod] {
      if (!api().Find("pods", pod.name)) Apply(PodManifest(pod));
    });
  }
  void WaitUntilOn(const std::string& node, const std::string& pod) {
    Eventually(pod + " is on " + node, [&] { return api().Find("pods", pod) && NodeOf(pod) == node; });
  }
};

TEST_F(Moving, AHotGpuAloneIsQuarantinedItsPodMovesAndItReturnsAfterCooling) {
  const std::string cool = "GPU-a utilization=99\nGPU-b utilization=99";
  const StandInGpus gpus(cool);
  const StandInPodResources kubelet(PodWith("train", Devices("nvidia.com/gpu", "GPU-a")) +
                                    PodWith("neighbour", Devices("nvidia.com/gpu", "GPU-b")));
  const auto wait_for_health = [&](const std::string& expected) {
    Eventually("the GPUs are " + expected, [&] {
      std::string health;
      if (const auto node = api().Find("gpunodes.muster.dev", "n1")) {
        for (const Json& gpu : (*node)["status"]["gpus"].Items()) health.append(" ").append(gpu["health"].String());
      }
      return health == " " + expected;
    });
  };
  Apply(NodeManifest({.name = "n1", .gpus = 2}) + NodeManifest({.name = "n2", .gpus = 1}));
  RunOwned("n1", {.name = "train", .gpus = 1});
  RunOwned("n1", {.name = "neighbour", .gpus = 1});
  const std::string neighbour = api().Get("pods", "neighbour").uid();
  StartMuster();
  Adopt(control_plane().Start({"env", "NVML_STAND_IN=" + gpus.path(), BuiltProgram("muster"), "agent",
                               "--kubeconfig=" + control_plane().kubeconfig(), "--node-name=n1",
                               "--nvml-library=" + StandInGpus::Library(), "--pod-resources-socket=" + kubelet.path(),
                               "--interval=100ms", "--throttle-window=2s", "--clean-period=1s"}));
  wait_for_health("Healthy Healthy");

  gpus.Set("GPU-a utilization=99 temperature=92 events=0x20\nGPU-b utilization=99");
  wait_for_health("Quarantined Healthy");
  EXPECT_THAT(WaitForEvent("train", "GpuQuarantined"), HasSubstr("GPU-a on n1 is quarantined: throttled"));
  WaitUntilOn("n2", "train");
  Apply(PodManifest({.name = "next", .gpus = 1}));
  WaitForReason("next", "has a quarantined or cordoned GPU");

  gpus.Set(cool);
  wait_for_health("Healthy Healthy");
  WaitUntilOn("n1", "next");
  EXPECT_EQ(api().Get("pods", "neighbour").uid(), neighbour);
}

// Node n1 is busy and n2 is idle. The pod `heavy` is the cause, and the only one that it helps to move.
class MovingByLoad : public Moving {
 protected:
  void RunPods() {
    for (const char* node : {"n1", "n2"})
      Apply(NodeManifest({.name = node, .gpus = 2, .allocatable = {{"cpu", "16"}}}));
    RunOwned("n1", {.name = "heavy", .gpus = 1, .annotations = {{"muster.dev/movable", "true"}}});
  }
  void StartWith(const std::string& load) {
    StartMuster({.config = "rescheduling: {interval: 300ms, coolDown: 0s, load: " + load + "}"});
  }
};

TEST_F(MovingByLoad, ReadsTheMetricsApiOnceItIsServed) {
  UseOwnControlPlane();
  RunPods();
  StartWith("{target: {cpu: 70}}");

  Server metrics({.tls = true});
  for (const auto& file : std::filesystem::recursive_directory_iterator(control_plane().dir().path())) {
    if (file.path().filename() != "apiserver.crt") continue;
    metrics.SetCertificate(ReadTextFile(file.path()), ReadTextFile(file.path().parent_path() / "apiserver.key"));
  }
  const auto serve = [&](const std::string& path, const std::vector<std::string>& items) {
    metrics.Route("GET", "/apis/metrics.k8s.io/v1beta1" + path, [items](const ServerRequest&) {
      std::string list;
      for (const std::string& item : items) {
        list += fmt::format(R"({}{{"timestamp":"{}","window":"1s",{}}})", list.empty() ? "" : ",",
                            FormatTime(WallTime()), item);
      }
      return ServerResponse{.content_type = "application/json", .body = R"({"items":[)" + list + "]}"};
    });
  };
  serve("", {});
  serve("/nodes", {R"("metadata":{"name":"n1"},"usage":{"cpu":"13000000001n","memory":"1024Ki"})",
                   R"("metadata":{"name":"n2"},"usage":{"cpu":"1","memory":"1024Ki"})"});
  serve("/pods", {R"("metadata":{"name":"heavy","namespace":"default"},"containers":[{"usage":{"cpu":"4"}}])"});
  metrics.Start();
  Apply(fmt::format(R"(
apiVersion: v1
kind: Service
metadata: {{name: metrics}}
spec: {{type: ExternalName, externalName: localhost}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {{name: v1beta1.metrics.k8s.io}}
spec:
  {{group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true,
   service: {{namespace: default, name: metrics, port: {}}}}})",
                    metrics.port()));
  EXPECT_THAT(WaitForEvent("heavy", "NodeOverloaded"), HasSubstr("n1 uses 81% of its cpu, and the target is 70%"));
  EXPECT_THAT(GetFromMuster("/metrics").body, HasSubstr("\nmuster_lost_load_sources 0\n"));
  WaitUntilOn("n2", "heavy");
}

// A move needs a reading of every resource with a target for both the pod and its destination, so this takes all six
// of the default queries. n1 is as kube-prometheus-stack and a new dcgm-exporter show it, and n2 as older ones do.
TEST_F(MovingByLoad, ReadsARealPrometheusServer) {
  const std::optional<std::string> prometheus = FindProgram("prometheus");
  if (!prometheus) GTEST_SKIP() << "needs prometheus";
  Server exporter({});
  exporter.Route("GET", "/metrics", [start = WallTime()](const ServerRequest&) {
    return ServerResponse{.body = fmt::format(R"(container_cpu_usage_seconds_total{{id="/",node="n2"}} {0}
container_cpu_usage_seconds_total{{container="main",namespace="default",pod="heavy",node="n1"}} {0}
container_memory_working_set_bytes{{id="/",node="n2"}} 1e6
container_memory_working_set_bytes{{container="main",namespace="default",pod="heavy",node="n1"}} 1e5
DCGM_FI_DEV_GPU_UTIL_RATIO{{hostname="n1",UUID="GPU-a",namespace="default",pod="heavy"}} 1
DCGM_FI_DEV_GPU_UTIL_RATIO{{hostname="n1",UUID="GPU-b"}} 0.9
DCGM_FI_DEV_GPU_UTIL{{Hostname="n2",UUID="GPU-c"}} 0
DCGM_FI_DEV_GPU_UTIL{{Hostname="n2",UUID="GPU-d"}} 0
)",
                                              std::chrono::duration<double>(WallTime() - start).count())};
  });
  exporter.Start();
  const TempDir dir;
  const std::string address = fmt::format("127.0.0.1:{}", FreePort());
  const std::string config =
      dir.Write("prometheus.yaml", fmt::format("scrape_configs: [{{job_name: nodes, scrape_interval: 1s, "
                                               "static_configs: [{{targets: ['127.0.0.1:{}']}}]}}]",
                                               exporter.port()));
  Process& server =
      Adopt(control_plane().Start({*prometheus, "--config.file=" + config, "--web.listen-address=" + address,
                                   "--storage.tsdb.path=" + (dir.path() / "data").string()}));
  RunPods();
  StartWith("{target: {cpu: 70, memory: 70, gpu: 80}, prometheus: {window: 4s, url: 'http://" + address + "'}}");
  EXPECT_THAT(WaitForEvent("heavy", "NodeOverloaded"), HasSubstr("n1 uses 95% of its nvidia.com/gpu"));
  WaitUntilOn("n2", "heavy");
  server.Kill();
}

// The parameter is whether the cluster has device taints.
class MovingOnDra : public Moving, public testing::WithParamInterface<bool> {};

TEST_P(MovingOnDra, AQuarantinedDeviceLosesItsPodAndIsKeptFromKubeSchedulerUntilItReturns) {
  if (!FindProgram("kube-controller-manager") || !FindProgram("kube-scheduler")) GTEST_SKIP() << "needs both of those";
  UseOwnControlPlane(GetParam()
                         ? ControlPlaneOptions{.feature_gates = "DRADeviceTaints=true",
                                               .api_server_flags = {"--runtime-config=resource.k8s.io/v1alpha3=true"}}
                         : ControlPlaneOptions{});
  api().ApplyFile("deploy/chart/crds/gpunodes.yaml");
  Adopt(control_plane().StartControllerManager("resourceclaim-controller"));
  Apply(NodeManifest({.name = "n1", .gpus = 0}) + R"(
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: one}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: n1}
spec:
  driver: gpu.nvidia.com
  nodeName: n1
  pool: {name: n1, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu-0, attributes: {uuid: {string: GPU-0}}}]
---
{apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: GPU-0}]}})");
  const std::string claims = "resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]";
  const auto markers = [&] {
    return api().List(GetParam() ? "devicetaintrules.resource.k8s.io" : "resourceclaims.resource.k8s.io",
                      "labelSelector=muster.dev/quarantined");
  };
  Process& muster = StartMuster();
  StartKubeScheduler();
  Apply(PodManifest({.name = "ours", .spec = claims}));
  WaitBound({"ours"});

  api().PatchStatus("gpunodes.muster.dev", "n1", "status: {gpus: [{uuid: GPU-0, health: Quarantined}]}");
  WaitGone({"ours"});
  Eventually("the marker alone has the device", [&] {
    const auto in_use = [](const ApiObject& claim) { return static_cast<bool>(claim["status"]["reservedFor"]); };
    const std::vector<ApiObject> found = markers();
    return found.size() == 1 && (GetParam() || found[0]["status"]["allocation"]) &&
           std::ranges::none_of(api().List("resourceclaims.resource.k8s.io"), in_use);
  });
  Settle("default-scheduler");
  Apply(PodManifest({.name = "theirs", .scheduler = "default-scheduler", .spec = claims}));
  WaitForReason("theirs", "cannot allocate all claims");

  muster.Kill();
  api().PatchStatus("gpunodes.muster.dev", "n1", "status: {gpus: [{uuid: GPU-0, health: Healthy}]}");
  StartMuster();
  Eventually("the marker is gone", [&] { return markers().empty(); });
  // kube-scheduler may leave a waiting pod alone for minutes, but tries a new one at once.
  api().Delete("pods", "theirs");
  Apply(PodManifest({.name = "later", .scheduler = "default-scheduler", .spec = claims}));
  WaitBound({"later"});
}

INSTANTIATE_TEST_SUITE_P(Markers, MovingOnDra, testing::Bool(),
                         [](const testing::TestParamInfo<bool>& info) { return info.param ? "Taint" : "Claim"; });

}  // namespace
}  // namespace muster
