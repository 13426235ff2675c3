#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <filesystem>

#include "agent/fetch.h"
#include "formats/document.h"
#include "server/server.h"
#include "tests/agent/stand_in_gpus.h"
#include "tests/agent/stand_in_pod_resources.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;

class NodeAgent : public ClusterTest {
 protected:
  static constexpr char kKind[] = "gpunodes.muster.dev";
  static constexpr char kCool[] = "GPU-a utilization=99 nvlinks=18\nGPU-b utilization=99 nvlinks=18";
  static constexpr char kHot[] =
      "GPU-a utilization=99 nvlinks=18 temperature=92 events=0x20\nGPU-b utilization=99 nvlinks=18";

  std::vector<std::string> Command(const std::vector<std::string>& flags) { return Command("n1", gpus_, flags); }
  std::vector<std::string> Command(const std::string& node, const StandInGpus& gpus,
                                   const std::vector<std::string>& flags) {
    std::vector<std::string> command = {"env",
                                        "NVML_STAND_IN=" + gpus.path(),
                                        BuiltProgram("muster"),
                                        "agent",
                                        "--kubeconfig",
                                        control_plane().kubeconfig(),
                                        "--node-name",
                                        node,
                                        "--nvml-library",
                                        StandInGpus::Library(),
                                        "--interval",
                                        "100ms",
                                        "--throttle-window",
                                        window_};
    if (std::ranges::count(flags, "--pod-resources-socket") == 0)
      command.push_back("--pod-resources-socket=" + kubelet_.path());
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  }
  Process& Start(const std::vector<std::string>& flags = {}) { return Adopt(control_plane().Start(Command(flags))); }

  ApiObject WaitForHealth(const std::string& expected, const std::string& node = "n1") {
    std::optional<ApiObject> gpu_node;
    Eventually("the GPUs are " + expected, [&] {
      gpu_node = api().Find(kKind, node);
      if (!gpu_node) return false;
      std::string health;
      for (const Json& gpu : (*gpu_node)["status"]["gpus"].Items()) health.append(" ").append(gpu["health"].String());
      return health == " " + expected;
    });
    return *gpu_node;
  }
  void WaitForCondition(const std::string& status, const std::string& reason) {
    Eventually("the condition is " + reason, [&] {
      const ApiObject node = api().Get("nodes", "n1");
      const Json condition = node.Condition("GpuQuarantined");
      return condition["status"].String() == status && condition["reason"].String() == reason;
    });
  }
  // Runs a pod on one GPU, whose metrics give `speed_`.
  void RunReporting(const std::string& node, TestPod pod, const std::string& uuid) {
    Server& metrics = servers_.emplace_back(ServerOptions{});
    metrics.Route("GET", "/metrics", [this](auto&) {
      ++scrapes_;
      return ServerResponse{.body = "speed " + std::to_string(speed_)};
    });
    metrics.Start();
    pod.annotations = {{"muster.dev/gpus", uuid},
                       {"muster.dev/gpu-fraction", "1"},
                       {"muster.dev/throughput-metric", "speed"},
                       {"prometheus.io/port", std::to_string(metrics.port())}};
    RunOn(node, pod);
    api().PatchStatus("pods", pod.name, "status: {podIP: 127.0.0.1, podIPs: [{ip: 127.0.0.1}]}");
  }
  // An agent scrapes each pod four times a window.
  void WaitWindows(int windows, int pods) {
    Eventually("the pods are measured",
               [&, before = scrapes_.load()] { return scrapes_ > before + 4 * windows * pods; });
  }
  // Serves `/metrics`, and returns the port.
  int Export(std::function<std::string()> page) {
    Server& server = servers_.emplace_back(ServerOptions{});
    server.Route("GET", "/metrics", [page = std::move(page)](auto&) { return ServerResponse{.body = page()}; });
    server.Start();
    return server.port();
  }
  void RunExporter(const std::string& node, const std::string& name, const StringMap& labels, int port) {
    RunOn(node, {.name = name, .labels = labels, .container = fmt::format("ports: [{{containerPort: {}}}]", port)});
    api().PatchStatus("pods", name, "status: {podIP: 127.0.0.1, podIPs: [{ip: 127.0.0.1}]}");
  }
  static std::string DcgmPage(std::string_view uuid, std::string_view host) {
    return fmt::format(R"(DCGM_FI_DEV_GPU_TEMP_CELSIUS{{UUID="{}",hostname="{}"}} 40)", uuid, host);
  }
  // Empty if it passes.
  static std::string Probe(const std::string& address, const char* path) {
    try {
      FetchText("http://" + address + path, kPatience);
      return {};
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }
  static Json First(const ApiObject& gpu_node) { return gpu_node["status"]["gpus"].Items().at(0); }

  StandInGpus gpus_{kCool};
  StandInPodResources kubelet_{PodWith("train", Devices("nvidia.com/gpu", "GPU-a"))};
  std::string window_ = "2s";
  std::atomic<int> speed_ = 1800, scrapes_ = 0;
  std::deque<Server> servers_;
};

TEST_F(NodeAgent, QuarantinesAHotGpuAloneAcrossARestartUntilItCools) {
  Apply(GpuNodes(1));
  const std::string address = "127.0.0.1:" + std::to_string(FreePort());
  Process& agent = Start({"--listen", address});
  const ApiObject created = WaitForHealth("Healthy Healthy");
  EXPECT_EQ(created["metadata"]["ownerReferences"].Items().at(0)["uid"].String(), api().Get("nodes", "n1").uid());
  EXPECT_EQ(First(created)["memory"].String(), "80Gi");
  EXPECT_EQ(First(created)["links"].Dump(), R"([{"nvlinks":18,"pcie":"PIX","peer":"GPU-b"}])");
  EXPECT_EQ(First(created)["users"].Dump(), R"(["default/train"])");
  WaitForCondition("False", "NoGpuQuarantined");
  api().Patch(kKind, "n1", "spec: {cordoned: [GPU-b, GPU-typo]}");
  EXPECT_THAT(WaitForEvent("n1", "GpuCordoned"), HasSubstr("GPU-b"));
  EXPECT_THAT(WaitForEvent("n1", "GpuNotFound"), HasSubstr("spec.cordoned names \"GPU-typo\""));

  gpus_.Set(kHot);
  const ApiObject hot = WaitForHealth("Quarantined Healthy");
  EXPECT_THAT(WaitForEvent("n1", "GpuQuarantined"), HasSubstr("GPU-a is Quarantined: throttled by software thermal"));
  WaitForCondition("True", "GpuThrottled");
  Eventually("the metrics say so", [&] {
    return FetchText("http://" + address + "/metrics", kPatience).find(R"(cause="Throttled"} 1)") != std::string::npos;
  });
  EXPECT_EQ(agent.Stop(), 0);

  gpus_.Set(kCool);
  EXPECT_EQ(RunCommand(Command({"--once"})).status, 0);
  EXPECT_EQ(api().Get(kKind, "n1")["metadata"]["resourceVersion"].String(), hot["metadata"]["resourceVersion"].String())
      << "a restart neither ends the quarantine nor writes anything";

  Start({"--clean-period", "1s"});
  EXPECT_EQ(WaitForHealth("Healthy Healthy")["spec"]["cordoned"].Dump(), R"(["GPU-b","GPU-typo"])");
  WaitForCondition("False", "NoGpuQuarantined");
  WaitForEvent("n1", "GpuHealthy");
}

TEST_F(NodeAgent, ReleasesByHandAndPutsBackADeletedGpuNode) {
  Apply(GpuNodes(1));
  gpus_.Set("GPU-a ecc=1\nGPU-b xid=79");
  Start({"--clean-period", "1h"});
  WaitForHealth("Quarantined Quarantined");
  api().Patch(kKind, "n1", "metadata: {annotations: {muster.dev/release: 'GPU-a, GPU-typo'}}");
  WaitForHealth("Healthy Quarantined");
  EXPECT_THAT(WaitForEvent("n1", "GpuNotFound"), HasSubstr("GPU-typo"));
  EXPECT_FALSE(api().Get(kKind, "n1")["metadata"]["annotations"]["muster.dev/release"]);
  api().Delete(kKind, "n1");
  WaitForHealth("Healthy Quarantined");
}

TEST_F(NodeAgent, BlamesNoGpuWhenItCannotRead) {
  Apply(GpuNodes(1));
  Start();
  WaitForHealth("Healthy Healthy");
  gpus_.UnloadDriver();
  WaitForCondition("Unknown", "GpusUnreadable");
  const CommandResult once = RunCommand(Command({"--once"}));
  EXPECT_EQ(once.status, 1);
  EXPECT_THAT(once.output, HasSubstr("driver is not loaded"));
  WaitForHealth("Healthy Healthy");
  gpus_.Set("GPU-a utilization=99");
  WaitForHealth("Healthy Quarantined");
  WaitForCondition("True", "GpuLost");
  gpus_.UnloadDriver();
  WaitForCondition("Unknown", "GpusUnreadable");
}

TEST_F(NodeAgent, AsksForARestartWhileTheDriverStaysUnreadable) {
  Apply(GpuNodes(1));
  gpus_.UnloadDriver();
  const std::string address = "127.0.0.1:" + std::to_string(FreePort());
  const std::string patient = "127.0.0.1:" + std::to_string(FreePort());
  Process& waiting = Start({"--listen", patient, "--restart-after", "1h"});
  WaitForCondition("Unknown", "GpusUnreadable");
  EXPECT_EQ(Probe(patient, "/healthz"), "");
  EXPECT_EQ(waiting.Stop(), 0);

  Start({"--listen", address, "--restart-after", "200ms"});
  Eventually("/healthz fails", [&] { return Probe(address, "/healthz").find("HTTP status") != std::string::npos; });
  gpus_.Set(kCool);
  Eventually("/healthz passes", [&] { return Probe(address, "/healthz").empty(); });
}

TEST_F(NodeAgent, PublishesMigModeAndTheUsersOfPartitions) {
  Apply(GpuNodes(1));
  StandInPodResources kubelet(PodWith("slice", Devices("nvidia.com/mig-1g.10gb", "MIG-a1")) +
                              PodWith("share", Devices("nvidia.com/gpu.shared", "GPU-b::1")));
  gpus_.Set("GPU-a mig=2\nGPU-b mig=0");
  Start({"--pod-resources-socket", kubelet.path()});
  const ApiObject gpu_node = WaitForHealth("Healthy Healthy");
  EXPECT_TRUE(First(gpu_node)["mig"].Bool());
  EXPECT_EQ(First(gpu_node)["users"].Dump(), R"(["default/slice"])");
  const Json whole = gpu_node["status"]["gpus"].Items().at(1);
  EXPECT_FALSE(whole["mig"]);
  EXPECT_EQ(whole["users"].Dump(), R"(["default/share"])");
  gpus_.Set("GPU-a mig=0\nGPU-b mig=0");
  Eventually("MIG mode is off", [&] { return !First(api().Get(kKind, "n1"))["mig"]; });
}

TEST_F(NodeAgent, FindsTheExporterOfItsOwnNodeAndNamespace) {
  Apply(GpuNodes(2) + "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: operator}}");
  const StringMap label = {{"app", "nvidia-dcgm-exporter"}};
  const int wrong = Export([] { return DcgmPage("GPU-wrong", ""); });
  RunExporter("n2", "operator/elsewhere", label, wrong);
  RunExporter("n1", "a-users-pod", label, wrong);
  RunExporter("n1", "operator/another-operand", {{"app", "validator"}}, wrong);
  const std::string address = "127.0.0.1:" + std::to_string(FreePort());
  Start({"--source", "dcgm", "--exporter-namespace", "operator", "--listen", address, "--restart-after", "1ms"});
  WaitForCondition("Unknown", "GpusUnreadable");
  EXPECT_THAT(std::string(api().Get("nodes", "n1").Condition("GpuQuarantined")["message"].String()),
              HasSubstr("no pod of the namespace operator with the label app=nvidia-dcgm-exporter"));

  for (const char* name : {"operator/first", "operator/replacement"}) {
    RunExporter("n1", name, label, Export([] { return DcgmPage("GPU-own", "any-name"); }));
    WaitForCondition("False", "NoGpuQuarantined");
    EXPECT_EQ(First(WaitForHealth("Healthy"))["uuid"].String(), "GPU-own");
    Finish({name});
    WaitForCondition("Unknown", "GpusUnreadable");
  }
  EXPECT_EQ(Probe(address, "/healthz"), "") << "a restart would not bring an exporter back";
}

TEST_F(NodeAgent, RefusesThePageOfAnotherNode) {
  Apply(GpuNodes(2));
  const auto once = [&](const char* host, std::vector<std::string> flags = {}) {
    const int port = Export([host] { return DcgmPage("GPU-a", host); });
    flags.insert(flags.end(), {"--once", "--source=dcgm", fmt::format("--dcgm-url=http://127.0.0.1:{}/metrics", port)});
    return RunCommand(Command(flags));
  };
  const CommandResult refused = once("n2");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr("it shows the GPUs of \"n2\""));
  EXPECT_FALSE(api().Find(kKind, "n1"));
  EXPECT_EQ(once("n1.example.com").status, 0);
  EXPECT_EQ(once("a-container").status, 0) << "what loopback shows is this machine's";
  EXPECT_EQ(once("n2", {"--exporter-hostname=n2"}).status, 0);
  EXPECT_EQ(once("a-container", {"--exporter-hostname=n1"}).status, 1);
  EXPECT_THAT(once("n1", {"--exporter-label=app=x"}).output, HasSubstr("it needs --exporter-namespace"));
  EXPECT_THAT(once("n1", {"--exporter-label=a=b,c=d"}).output, HasSubstr("expected one KEY=VALUE"));
}

TEST_F(NodeAgent, QuarantinesAThrottledAmdGpuAndNamesItsUser) {
  Apply(GpuNodes(1));
  RunExporter("n1", "exporter", {{"app.kubernetes.io/name", "metrics-exporter"}}, Export([this] {
                return fmt::format(
                    R"(amd_gpu_violation_current_accumulated_counter{{gpu_id="0",serial_number="S1"}} {0}
amd_gpu_violation_socket_thermal_residency_accumulated{{gpu_id="0",serial_number="S1",namespace="ml",pod="train"}} {0}
amd_gpu_violation_current_accumulated_counter{{gpu_id="1",serial_number="S2"}} {0}
amd_gpu_violation_socket_thermal_residency_accumulated{{gpu_id="1",serial_number="S2"}} 0)",
                    ++scrapes_);
              }));
  StandInPodResources kubelet(PodWith("train", Devices("amd.com/gpu", "0000:05:00.0")));
  Start({"--source", "amd", "--exporter-namespace", "default", "--pod-resources-socket", kubelet.path()});
  EXPECT_EQ(First(WaitForHealth("Quarantined Healthy"))["users"].Dump(), R"(["ml/train"])");
  WaitForCondition("True", "GpuThrottled");
}

TEST_F(NodeAgent, BurnsInOnlyIdleGpusAtTheStartAndBeforeTheyReturn) {
  Apply(GpuNodes(1));
  TempDir dir;
  gpus_.Set("GPU-a\nGPU-b utilization=99\nGPU-c");
  Start({"--clean-period", "200ms", "--burn-in-duration", "1s", "--burn-in-command",
         "cd " + dir.path().string() + "; touch $GPU_UUID; test -e fixed"});
  WaitForHealth("Healthy Healthy Quarantined");
  dir.Write("fixed", "");
  WaitForHealth("Healthy Healthy Healthy");
  EXPECT_FALSE(std::filesystem::exists(dir.path() / "GPU-a")) << "a pod holds it";
  EXPECT_FALSE(std::filesystem::exists(dir.path() / "GPU-b")) << "it is working";
}

TEST_F(NodeAgent, BurnsInAGpuThatWasBusyOnlyAtFirst) {
  Apply(GpuNodes(1));
  gpus_.Set("GPU-a\nGPU-b utilization=3");
  Start({"--burn-in-command", "exit 1"});
  WaitForHealth("Healthy Suspect");
  gpus_.Set("GPU-a\nGPU-b");
  WaitForHealth("Healthy Quarantined");
}

TEST_F(NodeAgent, HoldsAnUntestedGpuBackFromItsFirstPublicationButNotAfterARestart) {
  Apply(GpuNodes(1));
  TempDir dir;
  gpus_.Set("GPU-a\nGPU-b\nGPU-c");
  const std::vector<std::string> flags = {
      "--burn-in-command",
      "cd " + dir.path().string() + "; touch $GPU_UUID; until test -e go; do sleep 0.1; done; test $GPU_UUID = GPU-b"};
  const std::string all = "/apis/muster.dev/v1/gpunodes";
  JsonParser parser;
  const std::string version(parser.Parse(api().MustCall("GET", all))["metadata"]["resourceVersion"].String());
  Process& agent = Start(flags);
  const ApiObject held = WaitForHealth("Healthy Suspect Suspect");
  EXPECT_EQ(held["status"]["gpus"].Items().at(1)["cause"].String(), "BurnInPending");
  EXPECT_THAT(WaitForEvent("n1", "GpuBurnInPending"), HasSubstr("yet to pass its burn-in"));
  EXPECT_THAT(api().MustCall("GET", all + "?watch=1&timeoutSeconds=1&resourceVersion=" + version),
              testing::AllOf(HasSubstr("1 Healthy, 2 Suspect"), testing::Not(HasSubstr("3 Healthy"))));
  dir.Write("go", "");
  WaitForHealth("Healthy Healthy Quarantined");
  EXPECT_EQ(agent.Stop(), 0);

  for (const char* file : {"go", "GPU-b"}) std::filesystem::remove(dir.path() / file);
  gpus_.Set("GPU-a\nGPU-b\nGPU-c\nGPU-new");
  Start(flags);
  Eventually("it is tested again", [&] { return std::filesystem::exists(dir.path() / "GPU-b"); });
  WaitForHealth("Healthy Healthy Quarantined Suspect");
}

TEST_F(NodeAgent, ABurnInThatCannotRunHoldsNothingBack) {
  Apply(GpuNodes(1));
  gpus_.Set("GPU-a\nGPU-b\nGPU-c utilization=3");
  const CommandResult once = RunCommand(Command({"--once", "--burn-in-command", "sleep 0.3; exit 125"}));
  EXPECT_EQ(once.status, 0);
  EXPECT_THAT(once.output, HasSubstr("the burn-in of GPU-b proved nothing"));
  EXPECT_THAT(once.output, HasSubstr("GPU-c goes into use without having passed a burn-in"));
  WaitForHealth("Healthy Healthy Healthy");
}

TEST_F(NodeAgent, ConvictsOrClearsTheGpusOfASlowJobOnceItHasLeft) {
  Apply(GpuNodes(1));
  gpus_.Set("GPU-b utilization=99\nGPU-c utilization=99");
  RunReporting("n1", {.name = "on-b"}, "GPU-b");
  RunReporting("n1", {.name = "on-c"}, "GPU-c");
  const std::vector<std::string> flags = {
      "--clean-period", "200ms", "--burn-in-duration", "1s", "--burn-in-command", "test $GPU_UUID = GPU-b"};
  Process& agent = Start(flags);
  WaitWindows(2, 2);
  speed_ = 400;
  EXPECT_EQ(First(WaitForHealth("Suspect Suspect"))["cause"].String(), "SlowJob");

  // The new agent takes the slow speed for the pods' best.
  EXPECT_EQ(agent.Stop(), 0);
  Start(flags);
  WaitWindows(2, 2);
  WaitForHealth("Suspect Suspect");
  Finish({"on-b", "on-c"});
  gpus_.Set("GPU-b\nGPU-c");
  EXPECT_EQ(First(WaitForHealth("Healthy Quarantined"))["clearedOf"].Items().size(), 1);

  api().Delete("pods", "on-b");
  speed_ = 1800;
  RunReporting("n1", {.name = "on-b"}, "GPU-b");
  WaitWindows(2, 1);
  speed_ = 400;
  WaitWindows(2, 1);
  WaitForHealth("Healthy Quarantined");
}

TEST_F(NodeAgent, FindsTheOneSlowNodeOfASynchronousJob) {
  // The agents must show each other their pace within a window, however busy the machine is.
  window_ = "5s";
  constexpr int kNodes = 3;
  Apply(GpuNodes(kNodes));
  std::deque<StandInGpus> gpus;
  for (int i = 1; i <= kNodes; ++i) {
    const std::string node = "n" + std::to_string(i);
    RunReporting(node, {.name = "on-" + node, .gang = "job", .min_members = kNodes}, "GPU-b");
    Adopt(control_plane().Start(Command(node, gpus.emplace_back("GPU-b utilization=99"), {"--clean-period", "1h"})));
  }
  WaitWindows(2, kNodes);
  speed_ = 1000;
  WaitWindows(3, kNodes);
  for (const char* node : {"n1", "n2", "n3"}) {
    EXPECT_EQ(WaitForHealth("Healthy", node)["status"]["jobs"].Items().at(0)["throughput"].Int(), 56);
  }

  speed_ = 400;
  for (const int waiting : {0, 2}) gpus[waiting].Set("GPU-b utilization=99 milliwatts=100000");
  EXPECT_THAT(std::string(First(WaitForHealth("Suspect", "n2"))["reason"].String()),
              HasSubstr("fell from 1800 to 400 and the rest of its job waits for this GPU"));
  WaitWindows(2, kNodes);
  for (const char* node : {"n1", "n3"}) WaitForHealth("Healthy", node);

  Finish({"on-n1"});
  Eventually("the job is taken off the GpuNode", [&] {
    const ApiObject gpu_node = api().Get(kKind, "n1");
    return gpu_node["metadata"]["labels"].Fields().empty() && gpu_node["status"]["jobs"].Items().empty();
  });
}

// Plays both a pod's metrics endpoint and the kubelet that serves its log.
TEST_F(NodeAgent, SuspectsTheGpusOfJobsThatSlowDown) {
  std::atomic<int> log_reads = 0, scrapes = 0;
  auto speed = [](int reads) { return std::to_string(reads < 12 ? 1800 : 400); };
  Server logs({.tls = true}), metrics({});
  for (const auto& file : std::filesystem::recursive_directory_iterator(control_plane().dir().path())) {
    if (file.path().filename() != "apiserver.crt") continue;
    logs.SetCertificate(ReadTextFile(file.path()), ReadTextFile(file.path().parent_path() / "apiserver.key"));
  }
  logs.Route("GET", "/containerLogs/default/train/*", [&](auto&) {
    return ServerResponse{.body = std::to_string(log_reads) + " Speed: " + speed(log_reads++) + " samples/sec\n"};
  });
  metrics.Route("GET", "/metrics", [&](auto&) { return ServerResponse{.body = "speed " + speed(scrapes++)}; });
  logs.Start();
  metrics.Start();

  Apply(GpuNodes(1));
  api().PatchStatus(
      "nodes", "n1",
      "status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: " +
          std::to_string(logs.port()) + "}}}");
  RunOn("n1", {.name = "train", .annotations = {{"muster.dev/throughput-pattern", "Speed: ([0-9.]+)"}}});
  RunOn("n1", {.name = "typo", .annotations = {{"muster.dev/throughput-pattern", "Speed"}}});
  RunOn("n1", {.name = "direct",
               .annotations = {{"muster.dev/gpus", "GPU-c"},
                               {"muster.dev/gpu-fraction", "1"},
                               {"muster.dev/throughput-metric", "speed"},
                               {"prometheus.io/port", std::to_string(metrics.port())}}});
  api().PatchStatus("pods", "direct", "status: {podIP: 127.0.0.1, podIPs: [{ip: 127.0.0.1}]}");
  gpus_.Set("GPU-a utilization=99\nGPU-b utilization=99\nGPU-c utilization=99");
  Start({"--clean-period", "1h"});
  EXPECT_EQ(First(WaitForHealth("Suspect Healthy Suspect"))["reason"].String(),
            "the throughput of default/train fell from 1800 to 400");
  EXPECT_THAT(WaitForEvent("typo", "ThroughputUnreadable"), HasSubstr("brackets"));

  api().Patch(kKind, "n1", "metadata: {annotations: {muster.dev/release: GPU-c}}");
  WaitForHealth("Suspect Healthy Healthy");
  Eventually("it is measured again", [&, before = scrapes.load()] { return scrapes > before + 2; });
  WaitForHealth("Suspect Healthy Healthy");
}

}  // namespace
}  // namespace muster
