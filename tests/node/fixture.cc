#include "tests/node/fixture.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include "tests/support/wait.h"

namespace muster {
namespace {

std::string WorkerTemplate(const std::string& name, const Worker& worker) {
  return fmt::format(R"(
    metadata: {{name: '{}', labels: {{{}}}, annotations: {{{}}}}},
    spec: {{
      schedulerName: muster, restartPolicy: Never,
      volumes: [{{name: shared, hostPath: {{path: /dev/shm/shared}}}}],
      containers: [{{
        name: main, image: 'busybox:local', resources: {{limits: {{{}}}}},
        volumeMounts: [{{name: shared, mountPath: /shared}}],
        command: [sh, -c, 'trap "exit 143" TERM; echo "GPUs: $NVIDIA_VISIBLE_DEVICES"; {}']}}]}})",
                     name, worker.labels, worker.annotations, worker.limits, worker.script);
}

Words Joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string WithoutNamespace(std::string_view pod) { return std::string(pod.substr(pod.find('/') + 1)); }

GpusByPod UsersInGpuNodes(AdminApi& api) {
  GpusByPod users;
  for (const ApiObject& node : api.List("gpunodes.muster.dev")) {
    for (const Json& gpu : node["status"]["gpus"].Items()) {
      for (const std::string& user : gpu["users"].Strings()) {
        users[WithoutNamespace(user)].emplace(gpu["uuid"].String());
      }
    }
  }
  return users;
}

GpusByPod CertainHolders(const ApiObject& answer) {
  GpusByPod holders;
  for (const Json& node : answer["nodes"].Items()) {
    for (const Json& gpu : node["gpus"].Items()) {
      for (const Json& holder : gpu["holders"].Items()) {
        holders[WithoutNamespace(holder["pod"].String())].emplace(holder["assumed"].Bool() ? "a guess"
                                                                                           : gpu["uuid"].String());
      }
    }
  }
  return holders;
}

}  // namespace

std::string WorkerPod(const std::string& name, const Worker& worker) {
  return fmt::format("\n---\n{{apiVersion: v1, kind: Pod, {}}}\n", WorkerTemplate(name, worker));
}

std::string WorkerJob(const std::string& name, int pods, Worker worker) {
  worker.labels = fmt::format("muster.dev/gang: {}, {}", name, worker.labels);
  worker.annotations = fmt::format("muster.dev/min-members: '{}', {}", pods, worker.annotations);
  return fmt::format(R"(
---
{{apiVersion: batch/v1, kind: Job, metadata: {{name: {0}}},
  spec: {{completionMode: Indexed, completions: {1}, parallelism: {1}, backoffLimit: 0, template: {{{2}}}}}}}
)",
                     name, pods, WorkerTemplate("", worker));
}

// It takes this annotation away.
bool WebhookSeesAPod(AdminApi& api) {
  const AdminApi::Reply reply = api.Call("POST", "/api/v1/namespaces/default/pods?dryRun=All", R"(
      {"metadata": {"name": "probe", "annotations": {"muster.dev/gpus": "x"}},
       "spec": {"schedulerName": "muster", "containers": [{"name": "main", "image": "none"}]}})");
  return reply.ok() && !ApiObject(reply.body)["metadata"]["annotations"]["muster.dev/gpus"];
}

Json ContainerStatus(const ApiObject& pod) { return pod["status"]["containerStatuses"].Items().at(0); }

std::string NodeName(const ApiObject& pod) { return std::string(pod["spec"]["nodeName"].String()); }

std::set<std::string> UuidsIn(std::string_view text) {
  std::set<std::string> uuids;
  for (size_t at = 0; (at = text.find("GPU-", at)) != std::string_view::npos; ++at) {
    uuids.emplace(text.substr(at, text.find_first_of(", \n", at) - at));
  }
  return uuids;
}

RealCluster& NodeTest::cluster() {
  static std::optional<RealCluster> shared;
  static bool tried = false;
  if (!std::exchange(tried, true)) shared.emplace();
  if (!shared) throw std::runtime_error("the cluster did not start");
  return *shared;
}

void NodeTest::SetUp() {
  const bool installed = api().Find("deployments.apps", fmt::format("{}/muster", kSystem)).has_value();
  std::filesystem::remove_all(SharedFolder());
  std::filesystem::create_directory(SharedFolder());
  if (!installed) InstallChart("chart");
}

void NodeTest::TearDown() {
  if (HasFailure()) PrintState();
  for (const char* collection : {"/apis/batch/v1/namespaces/default/jobs", "/api/v1/namespaces/default/pods",
                                 "/apis/muster.dev/v1/namespaces/default/reservations", "/apis/muster.dev/v1/queues",
                                 "/apis/muster.dev/v1/resourceclasses"}) {
    api().MustCall("DELETE", fmt::format("{}?propagationPolicy=Background", collection));
  }
  // The kubelet needs the plugins until it has let go of the pods.
  Eventually("the test's pods are gone",
             [] { return api().List("pods", "fieldSelector=metadata.namespace%3Ddefault").empty(); });
  for (const RealNode& node : cluster().nodes()) {
    node.Overheat({});
    api().Patch("nodes", node.name(), "metadata: {labels: {muster.dev/gpu-route: null}}");
    api().Patch("gpunodes.muster.dev", node.name(), "spec: {cordoned: null}");
  }
  api().MustCall("DELETE", "/api/v1/namespaces/default/events");
}

void NodeTest::PrintState() {
  const auto print = [](const Words& command) {
    fmt::print("{}", RunCommand(command, {"KUBECONFIG=" + cluster().control_plane().kubeconfig()}).output);
  };
  print({"kubectl", "get", "pods,gpunodes", "--all-namespaces", "--output=wide"});
  print({"kubectl", "events", "--all-namespaces", "--types=Warning"});
  print(
      {"kubectl", "logs", "--namespace", kSystem, "--selector=app.kubernetes.io/name=muster", "--prefix", "--tail=30"});
  for (RealNode& node : cluster().nodes()) fmt::print("--- {}\n{}", node.name(), node.kubelet().LogTail(15));
}

std::string NodeTest::Admin(const Words& command) {
  return MustRun(command, {"KUBECONFIG=" + cluster().control_plane().kubeconfig()});
}

void NodeTest::Eventually(const std::string& what, const std::function<bool()>& done) {
  WaitUntil(what, done, 2 * kPatience);
}

void NodeTest::InstallChart(const std::string& chart, const Words& flags) {
  Admin(Joined({"helm", "install", "muster", chart, "--namespace", kSystem, "--create-namespace",
                "--values=cluster/values.yaml"},
               flags));
  AwaitRollout();
}

void NodeTest::UpgradeChart(const Words& flags) {
  Admin(Joined({"helm", "upgrade", "muster", "chart", "--namespace", kSystem, "--reset-then-reuse-values"}, flags));
  AwaitRollout();
}

void NodeTest::AwaitRollout() {
  for (const char* workload : {"deployment/muster", "daemonset/muster-agent"}) {
    Admin({"kubectl", "rollout", "status", workload, "--namespace", kSystem, "--timeout=3m"});
  }
  const auto replicas = api().Get("deployments.apps", fmt::format("{}/muster", kSystem))["spec"]["replicas"].Int();
  Eventually("the old pods are gone, and each node has an agent", [&] {
    return std::cmp_equal(PodsOf("scheduler").size(), *replicas) && PodsOf("agent").size() == cluster().nodes().size();
  });
  Eventually("the webhook answers", [] { return WebhookSeesAPod(api()); });
}

std::vector<ApiObject> NodeTest::PodsOf(const std::string& component) {
  return api().List("pods", "labelSelector=app.kubernetes.io/component%3D" + component);
}

std::string NodeTest::Leader() {
  const ApiObject lease = api().Get("leases.coordination.k8s.io", fmt::format("{}/muster", kSystem));
  return std::string(lease["spec"]["holderIdentity"].String());
}

void NodeTest::StartDevicePlugins() {
  for (const RealNode& node : cluster().nodes()) device_plugins_.emplace_back(cluster().control_plane(), node);
}

ApiObject NodeTest::AwaitRunning(const std::string& pod) {
  Eventually(pod + " runs", [&] { return api().Get("pods", pod)["status"]["phase"].String() == "Running"; });
  return api().Get("pods", pod);
}

std::vector<ApiObject> NodeTest::AwaitRunningJob(const std::string& job, size_t pods) {
  std::vector<ApiObject> running;
  Eventually(fmt::format("{} pods of {} run", pods, job), [&] {
    running = api().List("pods", "fieldSelector=status.phase%3DRunning&labelSelector=job-name%3D" + job);
    std::erase_if(running, [](const ApiObject& pod) { return bool(pod["metadata"]["deletionTimestamp"]); });
    return running.size() == pods;
  });
  return running;
}

void NodeTest::AwaitWaiting(const std::string& pod) {
  Eventually(pod + " waits",
             [&] { return api().Get("pods", pod).Condition("PodScheduled")["status"].String() == "False"; });
}

void NodeTest::AwaitComplete(const std::string& job) {
  Eventually(job + " is complete", [&] {
    const ApiObject object = api().Get("jobs.batch", job);
    if (object.Condition("Failed")) throw std::runtime_error(job + " failed: " + object["status"].Dump());
    return object.Condition("Complete")["status"].String() == "True";
  });
}

std::string NodeTest::LogOf(const ApiObject& pod) {
  return api().MustCall(
      "GET", fmt::format("/api/v1/namespaces/{}/pods/{}/log", pod["metadata"]["namespace"].String(), pod.name()));
}

GpusByPod NodeTest::SeenInContainers(const std::vector<ApiObject>& pods) {
  GpusByPod seen;
  for (const ApiObject& pod : pods) {
    Eventually(pod.name() + " has printed its GPUs", [&] { return LogOf(pod).starts_with("GPUs:"); });
    seen[pod.name()] = UuidsIn(LogOf(pod));
  }
  return seen;
}

void NodeTest::ExpectReported(const GpusByPod& expected) {
  EXPECT_NO_THROW(Eventually("the agents know", [&] { return UsersInGpuNodes(api()) == expected; }));
  EXPECT_EQ(UsersInGpuNodes(api()), expected);
  EXPECT_EQ(CertainHolders(ApiObject(Admin({"muster", "gpus", "--output=json"}))), expected);
}

}  // namespace muster
