// The Helm chart, installed by helm. The tests play the kubelet's part in starting its containers.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "formats/document.h"
#include "kube/client.h"
#include "objects/kinds.h"
#include "objects/users/stamp.h"
#include "server/server.h"
#include "tests/agent/stand_in_gpus.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Not;

class Chart : public ClusterTest {
 protected:
  using Words = std::vector<std::string>;

  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!FindProgram("helm")) GTEST_SKIP() << "needs helm";
  }

  CommandResult Helm(Words words, const std::string& values) {
    words.insert(words.begin(), *FindProgram("helm"));
    words.insert(words.end(),
                 {"muster", "deploy/chart", "--namespace=ml", "--values=" + dir_.Write("values.yaml", values)});
    return RunCommand(words, {"HOME=" + dir_.path().string()});
  }
  void Install(const std::string& values) {
    const CommandResult result =
        Helm({"upgrade", "--install", "--create-namespace", "--kubeconfig=" + control_plane().kubeconfig()}, values);
    ASSERT_EQ(result.status, 0) << result.output;
    notes_ = result.output;
  }
  // Of the Deployment or DaemonSet of this name, as `helm template` gives it.
  ApiObject RenderedPod(const std::string& name, const std::string& values, const Words& command = {"template"}) {
    const CommandResult rendered = Helm(command, values);
    if (rendered.status != 0) throw std::runtime_error(rendered.output);
    for (const Document& document : ParseDocuments(rendered.output, "rendered")) {
      const Json pod = document.root()["spec"]["template"];
      if (pod && document.root()["metadata"]["name"].String() == name) return ApiObject(pod.Dump());
    }
    throw std::runtime_error("nothing is named " + name);
  }

  // A kubeconfig with the token that the account's pod on this node would have.
  std::string KubeconfigOf(const std::string& account, const std::string& node = "elsewhere") {
    const std::string pod = account + "-" + node;
    RunOn(node, {.name = "ml/" + pod, .scheduler = "default-scheduler", .spec = "serviceAccountName: " + account});
    const ApiObject reply(api().MustCall(
        "POST", fmt::format("/api/v1/namespaces/ml/serviceaccounts/{}/token", account),
        fmt::format(R"({{"spec": {{"boundObjectRef": {{"apiVersion": "v1", "kind": "Pod", "name": "{}"}}}}}})", pod)));
    return control_plane().KubeconfigWithToken(std::string(reply["status"]["token"].String()));
  }

  // With the rendered arguments, then those that put its files and ports on this machine.
  Process& StartContainer(const ApiObject& workload, const std::string& node, const Words& local) {
    const Json spec = workload["spec"]["template"]["spec"];
    const Json container = spec["containers"].Items().at(0);
    Words command = {"env", "NODE_NAME=" + node, "NVML_STAND_IN=" + gpus_.path(), BuiltProgram("muster")};
    for (std::string& arg : container["args"].Strings()) command.push_back(std::move(arg));
    command.insert(command.end(), local.begin(), local.end());
    const std::string address = fmt::format("127.0.0.1:{}", FreePort());
    command.push_back("--listen=" + address);
    command.push_back("--kubeconfig=" + KubeconfigOf(std::string(spec["serviceAccountName"].String()), node));
    Process& process = Adopt(control_plane().Start(command));
    for (const char* probe : {"livenessProbe", "readinessProbe"}) {
      Eventually(fmt::format("the {} of {} passes", probe, workload.name()), [&] {
        if (!process.Running()) throw std::runtime_error(workload.name() + " ended");
        EventLoop loop;
        return ApiClient(loop, {.server = "http://" + address})
            .Call({.path = std::string(container[probe]["httpGet"]["path"].String())})
            .ok();
      });
    }
    return process;
  }
  Process& StartScheduler(Words local = {}) {
    const std::string config(api().Get("configmaps", "ml/muster")["data"]["config.yaml"].String());
    local.push_back("--config=" + dir_.Write("config.yaml", config));
    return StartContainer(api().Get("deployments.apps", "ml/muster"), "elsewhere", local);
  }
  Process& StartAgent(const std::string& node, Words local = {}) {
    local.insert(local.end(), {"--nvml-library=" + StandInGpus::Library(),
                               "--pod-resources-socket=" + (dir_.path() / "none").string()});
    return StartContainer(api().Get("daemonsets.apps", "ml/muster-agent"), node, local);
  }

  bool SchedulerMay(std::string_view verb, std::string_view group, std::string_view resource,
                    std::string_view subresource = {}) {
    const std::string review =
        fmt::format(R"({{"spec": {{"user": "system:serviceaccount:ml:muster", "resourceAttributes": )"
                    R"({{"verb": "{}", "group": "{}", "resource": "{}", "subresource": "{}"}}}}}})",
                    verb, group, resource, subresource);
    return ApiObject(api().MustCall("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                                    review))["status"]["allowed"]
        .Bool();
  }

  struct Attempt {
    const char* method;
    std::string path;
    std::string body;
    const char* refusal;  // Null if it is allowed.
  };
  // A policy comes into force a moment after it is created.
  void ExpectOutcomes(const std::string& kubeconfig, const std::vector<Attempt>& attempts) {
    AdminApi caller(kubeconfig);
    for (const Attempt& attempt : attempts) {
      Eventually(fmt::format("{} {} is {}", attempt.path, attempt.body, attempt.refusal ? "refused" : "allowed"), [&] {
        const AdminApi::Reply reply = caller.Call(attempt.method, attempt.path + "?dryRun=All", attempt.body);
        return attempt.refusal ? reply.status == 403 && reply.body.find(attempt.refusal) != std::string::npos
                               : reply.ok();
      });
    }
  }

  void ExpectWebhookRewritesShares() {
    constexpr char kPod[] = R"({"metadata": {"name": "share", "annotations": {"muster.dev/gpu-fraction": "0.5"}},
                                "spec": {"schedulerName": "muster", "containers": [{"name": "c", "image": "i"}]}})";
    Eventually("the webhook rewrites a pod", [&] {
      const std::string pod = api().MustCall("POST", "/api/v1/namespaces/default/pods?dryRun=All", kPod);
      return pod.find("NVIDIA_VISIBLE_DEVICES") != std::string::npos;
    });
  }
  void ExpectAnnotationIsGuarded();
  void ExpectAgentIsConfined();
  void ExpectAgentYieldsTo(const std::string& label, const std::string& pause);

  std::string notes_;  // Of the last install.
  TempDir dir_;
  StandInGpus gpus_{"GPU-a\nGPU-b"};
};

void Chart::ExpectAnnotationIsGuarded() {
  Apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: ml, name: user}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: pods},
 rules: [{apiGroups: [''], resources: [pods, pods/status, pods/binding, bindings], verbs: ['*']}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: pods},
 roleRef: {kind: Role, name: pods}, subjects: [{kind: ServiceAccount, namespace: ml, name: user}]})" +
        PodManifests(2, {.name = "p", .scheduler = "nobody"}));
  const std::string pods = "/api/v1/namespaces/default/pods";
  const auto forged = [](std::string_view name, std::string_view rest = {}) {
    return fmt::format(R"({{"metadata": {{"name": "{}", "annotations": {{"muster.dev/gpus": "GPU-b"}}}}{}}})", name,
                       rest);
  };
  constexpr std::string_view kTarget = R"(, "target": {"name": "n1"})";
  constexpr char kRefusal[] = "only Muster sets";
  const std::string user = KubeconfigOf("user");
  ExpectOutcomes(user,
                 {{"POST", pods, forged("new", R"(, "spec": {"containers": [{"name": "c", "image": "i"}]})"), kRefusal},
                  {"PATCH", pods + "/p-0", forged("p-0"), kRefusal},
                  {"PATCH", pods + "/p-0/status", forged("p-0"), kRefusal},
                  {"POST", pods + "/p-0/binding", forged("p-0", kTarget), kRefusal},
                  {"POST", "/api/v1/namespaces/default/bindings", forged("p-0", kTarget), kRefusal},
                  {"POST", pods + "/p-0/binding", R"({"metadata": {"name": "p-0"}, "target": {"name": "n1"}})"}});

  const std::string scheduler = KubeconfigOf("muster");
  AdminApi(scheduler).MustCall("POST", pods + "/p-1/binding", forged("p-1", kTarget));
  ExpectOutcomes(scheduler,
                 {{"PATCH", pods + "/p-1", R"({"spec": {"activeDeadlineSeconds": 1}})", "may not change a pod's spec"},
                  {"PATCH", pods + "/p-1", R"({"metadata": {"annotations": {"muster.dev/stop-at": "soon"}}})"}});
  ExpectOutcomes(
      user, {{"PATCH", pods + "/p-1", R"({"metadata": {"annotations": {"muster.dev/gpus": "all"}}})", kRefusal},
             {"PATCH", pods + "/p-1", R"({"metadata": {"annotations": {"muster.dev/cdi-devices": ""}}})", kRefusal},
             {"PATCH", pods + "/p-1", R"({"metadata": {"annotations": null}})", kRefusal},
             {"PATCH", pods + "/p-1", R"({"metadata": {"annotations": {"other": "fine"}}})"}});
}

void Chart::ExpectAgentIsConfined() {
  const std::string gpu_nodes = "/apis/muster.dev/v1/gpunodes";
  constexpr char kCondition[] = R"({"status": {"conditions": [{"type": "GpuQuarantined", "status": "True"}]}})";
  constexpr char kNoGpus[] = R"({"status": {"gpus": []}})";
  ExpectOutcomes(KubeconfigOf("muster-agent", "n2"),
                 {{"PATCH", gpu_nodes + "/n1/status", kNoGpus, "its own node"},
                  {"POST", gpu_nodes,
                   R"({"apiVersion": "muster.dev/v1", "kind": "GpuNode", "metadata": {"name": "n3"}})", "its own node"},
                  {"PATCH", "/api/v1/nodes/n1/status", kCondition, "its own node"},
                  {"PATCH", "/api/v1/nodes/n2/status", kCondition},
                  {"PATCH", "/api/v1/nodes/n2/status", R"({"status": {"allocatable": {"cpu": "999"}}})", "resources"}});
  ExpectOutcomes(KubeconfigOf("muster-agent", "n1"),
                 {{"PATCH", gpu_nodes + "/n1/status", kNoGpus},
                  {"PATCH", gpu_nodes + "/n1", R"({"spec": {"cordoned": ["GPU-a"]}})", "cordoned"},
                  {"PATCH", gpu_nodes + "/n1", R"({"spec": {"cordons": {"GPU-a": {"wait": true}}}})", "cordoned"}});
}

// Requires the DaemonSet controller. Plays the part of kube-scheduler.
void Chart::ExpectAgentYieldsTo(const std::string& label, const std::string& pause) {
  const auto wait_for_agents = [&](int count) {
    Eventually(fmt::format("there are {} agents for {}", count, label), [&] {
      const ApiObject pods(
          api().MustCall("GET", "/api/v1/namespaces/ml/pods?labelSelector=app.kubernetes.io/component%3Dagent"));
      int bound = 0;
      for (const Json& pod : pods["items"].Items()) {
        if (pod["spec"]["nodeName"]) {
          ++bound;
          continue;
        }
        const std::string_view name = pod["metadata"]["name"].String();
        api().Call("POST", fmt::format("/api/v1/namespaces/ml/pods/{}/binding", name),
                   fmt::format(R"({{"metadata": {{"name": "{}"}}, "target": {{"name": "n1"}}}})", name));
      }
      return bound == count;
    });
  };
  for (const auto& [value, agents] : {std::pair<std::string, int>{"true", 1}, {pause, 0}, {"true", 1}}) {
    api().Patch("nodes", "n1", fmt::format("metadata: {{labels: {{nvidia.com/gpu.deploy.{}: '{}'}}}}", label, value));
    wait_for_agents(agents);
  }
}

// What the GPU Operator's defaults leave in a cluster, as far as the chart looks.
constexpr char kGpuOperator[] = R"(
{apiVersion: v1, kind: Namespace, metadata: {name: nvidia-stack}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterpolicies.nvidia.com}
spec:
  group: nvidia.com
  scope: Cluster
  names: {kind: ClusterPolicy, plural: clusterpolicies}
  versions: [{name: v1, served: true, storage: true,
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy},
 spec: {cdi: {enabled: true}}, status: {namespace: nvidia-stack}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: nvidia-stack, name: nvidia-dcgm-exporter}
spec:
  selector: {matchLabels: {app: nvidia-dcgm-exporter}}
  template:
    metadata: {labels: {app: nvidia-dcgm-exporter}}
    spec: {nodeSelector: {made: by-the-test}, containers: [{name: c, image: i}]}
)";

TEST_F(Chart, FitsTheGpuOperatorAndGkeWithItsDefaults) {
  // GKE's rule for the system priority classes.
  UseOwnControlPlane({.api_server_flags = {"--admission-control-config-file=" + dir_.Write("admission.yaml", R"(
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: ResourceQuota
    configuration:
      apiVersion: apiserver.config.k8s.io/v1
      kind: ResourceQuotaConfiguration
      limitedResources:
        - resource: pods
          matchScopes: [{scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical]}]
)")}});
  Apply(NodeManifest({.name = "n1", .gpus = 2, .labels = {{"nvidia.com/gpu.present", "true"}}}));
  const auto agent_pod = [&] {
    return ApiObject(api().Get("daemonsets.apps", "ml/muster-agent")["spec"]["template"].Dump());
  };
  ASSERT_NO_FATAL_FAILURE(Install("{}"));
  EXPECT_FALSE(agent_pod()["spec"]["runtimeClassName"]) << "a class that does not exist would keep every agent out";
  EXPECT_THAT(notes_, testing::AllOf(HasSubstr("agent.runtimeClassName=nvidia"), HasSubstr("readKubeletSocket=true")));
  constexpr char kCritical[] = R"({"metadata": {"name": "p"}, "spec": {"priorityClassName": "system-cluster-critical",
                                   "containers": [{"name": "c", "image": "i"}]}})";
  EXPECT_THAT(api().Call("POST", "/api/v1/namespaces/default/pods?dryRun=All", kCritical).body,
              HasSubstr("insufficient quota"));
  ExpectOutcomes(control_plane().kubeconfig(), {{"POST", "/api/v1/namespaces/ml/pods", kCritical}});
  Process& controllers = Adopt(control_plane().StartControllerManager("daemonset-controller"));
  ExpectAgentYieldsTo("operator-validator", "paused-for-driver-upgrade");
  ExpectAgentYieldsTo("gpu-feature-discovery", "paused-for-mig-change");
  ExpectAgentYieldsTo("client", "paused-for-driver-upgrade");
  controllers.Kill();

  Apply(kGpuOperator);
  ASSERT_NO_FATAL_FAILURE(Install("webhook: {enabled: false}"));
  EXPECT_THAT(notes_, Not(HasSubstr("agent.")));
  EXPECT_EQ(agent_pod()["spec"]["runtimeClassName"].String(), "nvidia");
  EXPECT_EQ(agent_pod()["spec"]["nodeSelector"]["nvidia.com/gpu.deploy.client"].String(), "true");

  Server exporter({});
  exporter.Route("GET", "/metrics", [](auto&) {
    return ServerResponse{.body = R"(DCGM_FI_DEV_GPU_TEMP{UUID="GPU-a",namespace="default",pod="on-a"} 92
DCGM_FI_DEV_GPU_TEMP{UUID="GPU-b",namespace="default",pod="on-b"} 60)"};
  });
  exporter.Start();
  RunOn("n1", {.name = "nvidia-stack/exporter",
               .scheduler = "default-scheduler",
               .labels = {{"app", "nvidia-dcgm-exporter"}},
               .container = fmt::format("ports: [{{containerPort: {}}}]", exporter.port())});
  api().PatchStatus("pods", "nvidia-stack/exporter", "status: {podIP: 127.0.0.1, podIPs: [{ip: 127.0.0.1}]}");
  StartScheduler();
  StartAgent("n1", {"--throttle-window=2s"});
  Apply(PodManifest({.name = "on-a", .gpus = 1}) + PodManifest({.name = "on-b", .gpus = 1}));
  WaitBound({"on-a", "on-b"});
  gpus_.Set("GPU-a utilization=99 temperature=92 events=0x20\nGPU-b utilization=99");
  WaitGone({"on-a"});
  EXPECT_EQ(NodeOf("on-b"), "n1");

  api().Patch("clusterpolicies.nvidia.com", "cluster-policy", "spec: {cdi: {nriPluginEnabled: true}}");
  ASSERT_NO_FATAL_FAILURE(Install("{webhook: {enabled: false}, agent: {amd: {enabled: true}}}"));
  EXPECT_FALSE(agent_pod()["spec"]["runtimeClassName"]);
  EXPECT_EQ(agent_pod()["metadata"]["annotations"]["nvidia.cdi.k8s.io/container.agent"].String(),
            "management.nvidia.com/gpu=all");
  EXPECT_THAT(notes_, testing::AllOf(HasSubstr("NRI_MANAGEMENT_CDI"), HasSubstr("agent.amd.exporter.namespace")));
}

TEST_F(Chart, PassesEnvVolumesAndTheSecurityContextThrough) {
  constexpr char kSettings[] = R"(
  env: [{name: NVIDIA_VISIBLE_DEVICES, value: none}]
  volumes: [{name: extra, emptyDir: {}}]
  volumeMounts: [{name: extra, mountPath: /extra}]
  securityContext: {privileged: true, runAsUser: 0, readOnlyRootFilesystem: false, runAsGroup: null})";
  const std::string values = fmt::format("scheduler:{0}\nagent:{0}\n  readKubeletSocket: true", kSettings);
  for (const char* name : {"muster", "muster-agent"}) {
    SCOPED_TRACE(name);
    const ApiObject pod = RenderedPod(name, values);
    const Json container = pod["spec"]["containers"].Items().at(0);
    EXPECT_EQ(container["env"].Items().back()["value"].String(), "none");
    EXPECT_THAT(container["env"].Dump(), Not(HasSubstr("\"all\""))) << "it replaces the chart's own";
    EXPECT_EQ(pod["spec"]["volumes"].Items().at(1)["name"].String(), "extra");
    EXPECT_EQ(container["volumeMounts"].Items().at(1)["mountPath"].String(), "/extra");
    EXPECT_EQ(container["securityContext"].Dump(),
              R"({"allowPrivilegeEscalation":true,"capabilities":{"drop":["ALL"]},"privileged":true,)"
              R"("readOnlyRootFilesystem":false,"runAsNonRoot":false,"runAsUser":0,)"
              R"("seccompProfile":{"type":"RuntimeDefault"}})");
  }
}

TEST_F(Chart, OnlyAgentsThatOpenNvidiasDriverGetItsRuntime) {
  const Words argo = {"template", "--api-versions=nvidia.com/v1/ClusterPolicy"};
  EXPECT_EQ(RenderedPod("muster-agent", "{}", argo)["spec"]["runtimeClassName"].String(), "nvidia");
  for (const char* values : {"agent: {source: dcgm}", "agent: {runtimeClassName: '', yieldToGpuOperator: false}"}) {
    const ApiObject pod = RenderedPod("muster-agent", values, argo);
    EXPECT_FALSE(pod["spec"]["runtimeClassName"] || pod["spec"]["affinity"]) << values;
  }
  const ApiObject amd = RenderedPod("muster-agent-amd", "agent: {runtimeClassName: nvidia, amd: {enabled: true}}");
  EXPECT_EQ(amd["spec"]["serviceAccountName"].String(), "muster-agent");
  EXPECT_THAT(
      amd["spec"].Dump(),
      testing::AllOf(HasSubstr("--source=amd"), HasSubstr("--exporter-namespace=kube-amd-gpu"),
                     HasSubstr("feature.node.kubernetes.io/amd-gpu"), Not(testing::ContainsRegex("nvidia|NVIDIA"))));
}

TEST_F(Chart, GoesFromADryRunToSchedulingUnderItsOwnAccounts) {
  UseOwnControlPlane();
  Apply(PeerCrds() + GpuNodes(2) +
        PodManifests(2, {.name = "low", .gpus = 8, .annotations = {{"scheduling.k8s.io/group-name", "low"}}}) + R"(
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: low}, spec: {minMember: 2}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9})");
  ASSERT_NO_FATAL_FAILURE(Install("dryRun: true"));
  Process& trial = StartScheduler();
  Eventually("the dry run reports", [&] { return trial.Log().find("bind    default/low-1") != std::string::npos; });
  EXPECT_FALSE(SchedulerMay("create", "", "pods", "binding"));
  EXPECT_EQ(trial.Stop(), 0);

  ASSERT_NO_FATAL_FAILURE(Install("config: {holds: {taintNodes: true}}"));
  EXPECT_EQ(api().Get("deployments.apps", "ml/muster")["spec"]["replicas"].Int(), 2);
  // With no pod network, the Service has to name this machine.
  api().Patch("services", "ml/muster-webhook", "spec: {type: ExternalName, externalName: localhost}");
  const int port = FreePort();
  const auto webhook_on = [&](int own_port) {
    return Words{fmt::format("--webhook-listen=127.0.0.1:{}", own_port),
                 fmt::format("--webhook-service=ml/muster-webhook:{}", port)};
  };
  Process& leader = StartScheduler(webhook_on(port));
  Process& agent = StartAgent("n1");
  WaitBound(PodNames(2, "low"));
  Eventually("the PodGroup is Running", [&] {
    return api().Get("podgroups.scheduling.volcano.sh", "low")["status"]["phase"].String() == "Running";
  });
  Eventually("the node has a condition", [&] { return bool{api().Get("nodes", "n1").Condition("GpuQuarantined")}; });
  ExpectWebhookRewritesShares();
  // An upgrade must neither conflict with what the scheduler wrote nor undo it.
  ASSERT_NO_FATAL_FAILURE(Install("{logFormat: json, config: {holds: {taintNodes: true}}}"));
  ExpectWebhookRewritesShares();

  Process& standby = StartScheduler(webhook_on(FreePort()));
  const auto lease_holder = [&] {
    return std::string(api().Get("leases.coordination.k8s.io", "ml/muster")["spec"]["holderIdentity"].String());
  };
  const std::string first_holder = lease_holder();
  leader.Signal(SIGTERM);
  WaitUntil("the Lease is freed", [&] { return lease_holder() != first_holder; });
  // The Service still leads to the replica that is stopping.
  ExpectWebhookRewritesShares();
  EXPECT_EQ(leader.Wait(), 0);
  Apply("{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: default}, spec: {}}" +
        PodManifest({.name = "high", .gpus = 8, .spec = "priorityClassName: high"}));
  WaitForEvent("high", "Scheduled");
  Eventually("the queue has a status", [&] { return bool{api().Get("queues.muster.dev", "default")["status"]}; });
  Eventually("the settings are published", [&] {
    return api().Get("configmaps", "ml/muster-settings")["data"]["config.json"].String().find("taintNodes") !=
           std::string::npos;
  });
  for (const Process* process : {&trial, &leader, &standby, &agent})
    EXPECT_THAT(process->Log(), Not(HasSubstr("orbidden")));

  for (const Kind& kind : AllKinds()) {
    if (kind.read == nullptr) continue;
    EXPECT_TRUE(SchedulerMay("list", kind.group, kind.plural)) << kind.QualifiedName();
  }
  for (const StampedKind& kind : StampedKinds()) EXPECT_TRUE(SchedulerMay("get", kind.group, kind.plural)) << kind.name;
  EXPECT_FALSE(SchedulerMay("get", "", "secrets"));
  for (const char* verb : {"create", "delete"}) EXPECT_FALSE(SchedulerMay(verb, "", "pods")) << verb;
  ExpectAnnotationIsGuarded();
  ExpectAgentIsConfined();
}

TEST_F(Chart, PoliciesKeepUsersToMusterTheirQueuesAndOffWholeNodes) {
  UseOwnControlPlane();
  Apply(PeerCrds() + PodManifest({.name = "old", .labels = {{"muster.dev/queue", "theirs"}}}));
  ASSERT_NO_FATAL_FAILURE(
      Install("admissionPolicies: {requireMuster: {enabled: true}, namespaceQueues: {enabled: true}}"));
  // Any spec will do, so that only the policy can refuse one.
  api().Patch("customresourcedefinitions.apiextensions.k8s.io", "reservations.muster.dev", R"(
spec: {versions: [{name: v1, served: true, storage: true,
                   schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]})");
  Apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: ml, name: user}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: ml, name: boss}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: all},
 roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: "system:serviceaccounts:ml"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: boss},
 rules: [{apiGroups: [muster.dev], resources: [queues], verbs: [administer]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: boss},
 roleRef: {kind: ClusterRole, name: boss}, subjects: [{kind: ServiceAccount, namespace: ml, name: boss}]})");
  const std::string user = KubeconfigOf("user");
  const auto json = [](const std::string& yaml) { return ParseDocuments(yaml, "test").at(0).root().Dump(); };
  const auto pod = [&](TestPod fields) {
    fields.name = "new";
    return json(PodManifest(fields));
  };
  const std::string pods = "/api/v1/namespaces/default/pods";
  ExpectOutcomes(
      user, {{"POST", pods, pod({.gpus = 1, .scheduler = "other"}), "schedulerName"},
             {"POST", pods, pod({.scheduler = "other", .requests = {{"nvidia.com/mig-1g.5gb", "1"}}}), "schedulerName"},
             {"POST", pods, pod({.scheduler = "other", .annotations = {{"muster.dev/gpu-fraction", "0.5"}}}),
              "schedulerName"},
             {"POST", pods, pod({.gpus = 1, .spec = "nodeName: n1"}), "nodeName"},
             {"POST", pods, pod({.gpus = 1, .labels = {{"muster.dev/queue", "any"}}})},
             {"POST", pods, pod({.scheduler = "other", .requests = {{"nvidia.com/gpu", "0"}}})}});
  // This test also runs on a server without DRA, which drops a pod's claims.
  if (api().Call("GET", "/apis/resource.k8s.io").ok()) {
    const TestPod claiming = {.scheduler = "other", .spec = "resourceClaims: [{name: a, resourceClaimName: a}]"};
    ExpectOutcomes(user, {{"POST", pods, pod(claiming), "schedulerName"}});
  }
  ExpectOutcomes(control_plane().kubeconfig(),
                 {{"POST", "/api/v1/namespaces/kube-system/pods",
                   json(PodManifest({.name = "kube-system/new", .gpus = 1, .scheduler = "other"}))}});

  const std::string reservations = "/apis/muster.dev/v1/namespaces/default/reservations";
  const auto reservation = [&](std::string_view name, std::string_view spec) {
    return json(fmt::format("{{apiVersion: muster.dev/v1, kind: Reservation, metadata: {{name: {}}}, spec: {{{}}}}}",
                            name, spec));
  };
  constexpr char kNodes[] = "nodes: {matchLabels: {rack: a}}";
  const std::string boss = KubeconfigOf("boss");
  ExpectOutcomes(boss, {{"POST", reservations, reservation("new", kNodes)}});
  Apply(reservation("rack", kNodes));
  Apply(reservation("plain", "ttl: 1h"));
  ExpectOutcomes(user, {{"POST", reservations, reservation("new", kNodes), "administrator"},
                        {"POST", reservations, reservation("new", "nodes: {}"), "administrator"},
                        {"PATCH", reservations + "/plain", R"({"spec": {"nodes": {}}})", "administrator"},
                        {"PATCH", reservations + "/rack", R"({"spec": {"ttl": "9h"}})", "administrator"},
                        {"PATCH", reservations + "/rack", R"({"spec": {"nodes": null}})", "administrator"},
                        {"DELETE", reservations + "/rack", "", "administrator"},
                        {"PATCH", reservations + "/plain", R"({"spec": {"ttl": "9h"}})"}});
  ExpectOutcomes(boss, {{"DELETE", reservations + "/rack", ""}});

  api().Patch("namespaces", "default", "metadata: {annotations: {muster.dev/allowed-queues: 'a, b'}}");
  Apply(PodManifest({.name = "mine", .labels = {{"muster.dev/queue", "a"}}}));
  constexpr char kForeign[] = "may not use the queue";
  constexpr char kRelabel[] = R"({"metadata": {"labels": {"muster.dev/queue": "theirs"}}})";
  ExpectOutcomes(
      user,
      {{"POST", pods, pod({.labels = {{"muster.dev/queue", "theirs"}}}), kForeign},
       {"POST", pods, pod({.annotations = {{"scheduling.volcano.sh/queue-name", "default"}}}), kForeign},
       {"POST", pods, pod({}), "no default queue"},
       {"PATCH", pods + "/mine", kRelabel, kForeign},
       {"PATCH", pods + "/mine/status", kRelabel, kForeign},
       {"PATCH", pods + "/mine", R"({"metadata": {"labels": null}})", "no default queue"},
       {"POST", reservations, reservation("new", "queue: theirs"), kForeign},
       {"POST", "/apis/scheduling.volcano.sh/v1beta1/namespaces/default/podgroups",
        json("{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {queue: theirs}}"),
        kForeign},
       {"POST", pods, pod({.labels = {{"muster.dev/queue", "b"}}})},
       {"POST", pods, pod({.scheduler = "other"})},
       {"POST", pods + "/mine/binding", R"({"metadata": {"name": "mine"}, "target": {"name": "n1"}})"},
       {"PATCH", pods + "/old", R"({"metadata": {"labels": {"other": "fine"}}})"}});
  api().Patch("namespaces", "default", "metadata: {labels: {muster.dev/queue: home}}");
  ExpectOutcomes(user, {{"POST", pods, pod({})}, {"POST", pods, pod({.labels = {{"muster.dev/queue", "home"}}})}});
}

TEST_F(Chart, AlertsAndTrustedSubmittersAreRenderedOnRequest) {
  EXPECT_THAT(Helm({"template"}, "{}").output,
              Not(testing::ContainsRegex("PrometheusRule|muster-required|muster-queues|trusted")));
  const CommandResult rendered =
      Helm({"template"},
           "{prometheusRule: {enabled: true}, webhook: {trustedSubmitters: {users: [ci], groups: [portals]}}}");
  ASSERT_EQ(rendered.status, 0) << rendered.output;
  EXPECT_THAT(rendered.output,
              testing::AllOf(HasSubstr("--webhook-trusted-user=ci"), HasSubstr("--webhook-trusted-group=portals")));
  std::string rules;
  for (const Document& document : ParseDocuments(rendered.output, "rendered")) {
    if (document.root()["kind"].String() == "PrometheusRule") rules = document.root()["spec"].Dump();
  }
  EXPECT_EQ(rules, ParseDocuments(ReadTextFile("deploy/monitoring/alerts.yaml"), "alerts").at(0).root().Dump());
}

TEST_F(Chart, OnlyTheKubeletsSocketMakesAnythingRoot) {
  for (const bool socket : {false, true}) {
    const CommandResult rendered = Helm(
        {"template"}, fmt::format("{{agent: {{readKubeletSocket: {}}}, serviceMonitor: {{enabled: true}}}}", socket));
    ASSERT_EQ(rendered.status, 0) << rendered.output;
    EXPECT_THAT(rendered.output, HasSubstr("kind: ServiceMonitor"));
    int containers = 0;
    for (const Document& document : ParseDocuments(rendered.output, "rendered")) {
      for (const Json& container : document.root()["spec"]["template"]["spec"]["containers"].Items()) {
        ++containers;
        EXPECT_TRUE(container["securityContext"]["readOnlyRootFilesystem"].Bool());
        EXPECT_EQ(container["securityContext"]["runAsUser"].Int() == 0,
                  socket && container["name"].String() == "agent");
      }
    }
    EXPECT_EQ(containers, 2);
  }
}

TEST_F(Chart, AMisspeltValueIsRefused) {
  const CommandResult rendered = Helm({"template"}, "webhook: {enable: false}");
  EXPECT_NE(rendered.status, 0);
  EXPECT_THAT(rendered.output, HasSubstr("enable"));
}

}  // namespace
}  // namespace muster
