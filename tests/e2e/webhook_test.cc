// The admission webhook, called by the real API server.

#include <gmock/gmock.h>

#include <string>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

class AdmissionWebhook : public ClusterTest {
 protected:
  void StartWithWebhook(MusterOptions options = {}) {
    Apply(NodeManifest({.name = "n1", .gpus = 0, .labels = {{"muster.dev/gpu-route", "direct"}}}) + R"(
---
apiVersion: muster.dev/v1
kind: GpuNode
metadata: {name: n1}
status:
  gpus:
    - {uuid: GPU-0, model: Tesla P4, memory: 8Gi, health: Healthy}
    - {uuid: GPU-1, model: Tesla K80, memory: 12Gi, health: Healthy}
---
apiVersion: muster.dev/v1
kind: ResourceClass
metadata: {name: direct}
spec: {resourceName: example.com/direct, route: direct, selector: {models: [K80]}}
---
apiVersion: muster.dev/v1
kind: ResourceClass
metadata: {name: claimed}
spec: {resourceName: example.com/claimed, route: dra, selector: {models: [Tesla K80], minMemory: 9Gi}}
)");
    options.webhook_port = FreePort();
    StartMuster(options);
    WaitUntilMusterIsReady();
    Eventually("the webhook answers", [&] { return WebhookAnswers(); });
  }

  std::string StoredCertificate() {
    const auto secret = api().Find("secrets", "muster-webhook");
    return secret ? std::string((*secret)["data"]["tls.crt"].String()) : "";
  }
};

TEST_F(AdmissionWebhook, RewritesOnlyMustersPodsForTheirRoute) {
  Apply(PodManifest({.name = "missed", .annotations = {{"muster.dev/gpu-fraction", "0.5"}}}));
  Apply(PodManifest({.name = "missed-hami", .requests = {{"nvidia.com/gpumem", "1024"}}}));
  StartWithWebhook();
  Apply(PodManifest(
      {.name = "direct", .annotations = {{"muster.dev/gpus", "GPU-0"}}, .requests = {{"example.com/direct", "1"}}}));
  WaitBound({"direct"});
  const ApiObject direct = api().Get("pods", "direct");
  EXPECT_EQ(direct["metadata"]["annotations"]["muster.dev/gpus"].String(), "GPU-1");
  EXPECT_THAT(direct["spec"]["containers"].Dump(),
              testing::AllOf(testing::HasSubstr("metadata.annotations['muster.dev/cdi-devices']"),
                             testing::Not(testing::HasSubstr("example.com/direct"))));
  EXPECT_EQ(direct["metadata"]["annotations"]["muster.dev/cdi-devices"].String(), "runtime.nvidia.com/gpu=GPU-1");
  EXPECT_FALSE(direct["spec"]["runtimeClassName"]) << "the cluster has none";

  Apply("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}");
  Apply(PodManifest({.name = "share", .annotations = {{"muster.dev/gpu-fraction", "0.5"}}}));
  EXPECT_EQ(api().Get("pods", "share")["spec"]["runtimeClassName"].String(), "nvidia");
  api().Delete("runtimeclasses.node.k8s.io", "nvidia");

  Apply(PodManifest({.name = "claimed", .requests = {{"example.com/claimed", "1"}}}));
  const ApiObject claimed = api().Get("pods", "claimed");
  const std::string name(claimed["spec"]["resourceClaims"].Items().at(0)["resourceClaimTemplateName"].String());
  EXPECT_THAT(api().Get("resourceclaimtemplates.resource.k8s.io", name)["spec"].Dump(), testing::HasSubstr("9Gi"));

  EXPECT_FALSE(WebhookAnswers("default-scheduler"));
  EXPECT_THAT([&] { Apply(PodManifest({.name = "bad", .annotations = {{"gpu-fraction", "2"}}})); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("at most 1")));
  WaitForReason("missed", "missed Muster's admission webhook");
  WaitForReason("missed-hami", "missed Muster's admission webhook");
}

TEST_F(AdmissionWebhook, OtherAcceleratorsAreGpusToClassesCommandsAndMetrics) {
  StartWithWebhook();
  Apply(R"(
apiVersion: v1
kind: Node
metadata: {name: amd, labels: {amd.com/gpu.product-name: MI300X}}
status: {allocatable: {cpu: 8, memory: 8Gi, pods: 110, amd.com/gpu: 4}}
---
apiVersion: v1
kind: Node
metadata: {name: mixed}
status: {allocatable: {cpu: 8, memory: 8Gi, pods: 110, habana.ai/gaudi: 1, nvidia.com/gpu: 1}}
---
apiVersion: muster.dev/v1
kind: ResourceClass
metadata: {name: mi300x}
spec: {resourceName: example.com/large, selector: {models: [MI300X]}}
)");
  Settle();
  Apply(PodManifest({.name = "rocm", .requests = {{"example.com/large", "3"}}}) +
        PodManifest({.name = "hpu", .requests = {{"habana.ai/gaudi", "1"}}}));
  WaitBound({"rocm", "hpu"});
  EXPECT_EQ(api().Get("pods", "rocm")["spec"]["containers"].Items().at(0)["resources"]["limits"].Dump(),
            R"({"amd.com/gpu":"3"})");
  const auto output_of = [&](const char* command, const char* format) {
    return RunCommand({BuiltProgram("muster"), command, format, "--kubeconfig=" + control_plane().kubeconfig()}).output;
  };
  EXPECT_THAT(output_of("gpus", "--namespace=default"),
              testing::AllOf(testing::ContainsRegex("amd +2 +- +MI300X +Unknown +default/rocm"),
                             testing::ContainsRegex("amd +3 +- +MI300X +Unknown +- "),
                             testing::ContainsRegex("mixed +0 +- +- +Unknown +- "),
                             testing::ContainsRegex("mixed +1 +- +habana.ai/gaudi +Unknown +default/hpu")));
  EXPECT_THAT(output_of("gpus", "-ojson"), testing::HasSubstr(R"("resource":"amd.com/gpu")"));
  EXPECT_THAT(output_of("jobs", "-ojson"), testing::HasSubstr(R"("gpus":3)"));
  for (const char* series :
       {R"(muster_capacity_gpus{model="MI300X"} 4)", R"(muster_capacity_gpus{model="habana.ai/gaudi"} 1)",
        R"(muster_gpu_seconds_total{queue="default",model="MI300X"})"})
    Eventually(series, [&] { return GetFromMuster("/metrics").body.find(series) != std::string::npos; });
  Eventually("usage is stored", [&] { return output_of("usage", "--by=model").find("MI300X") != std::string::npos; });
}

TEST_F(AdmissionWebhook, AStandbyServesAndRenewsTheCertificate) {
  Apply(R"({apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: muster},
            spec: {holderIdentity: another, leaseDurationSeconds: 3600}})");
  StartWithWebhook({.flags = {"--webhook-certificate-lifetime=10s"}, .leader_elect = true});
  const std::string first = StoredCertificate();
  const Time first_has_expired = WallTime() + std::chrono::seconds(11);
  Eventually("it answers under a new certificate",
             [&] { return WallTime() > first_has_expired && StoredCertificate() != first && WebhookAnswers(); });

  api().Delete("secrets", "muster-webhook");
  api().Delete("mutatingwebhookconfigurations.admissionregistration.k8s.io", "muster-webhook");
  Eventually("both are back", [&] { return !StoredCertificate().empty() && WebhookAnswers(); });
}

TEST_F(AdmissionWebhook, AStandbyThatSawPodsPendingKeepsTheirGpus) {
  Process& leader = StartMuster({.flags = {"--leader-elect-lease-duration=4s"}, .leader_elect = true});
  Settle();
  StartWithWebhook({.flags = {"--leader-elect-lease-duration=4s"}, .leader_elect = true});
  Apply(PodManifest({.name = "before", .requests = {{"example.com/direct", "1"}}}));
  WaitBound({"before"});
  leader.Kill();
  Apply(PodManifests(2, {.name = "after", .annotations = {{"muster.dev/gpu-count", "1"}}}));
  WaitBound({"after-0"});
  WaitForReason("after-1", "lacks GPUs");
  EXPECT_EQ(api().Get("pods", "after-0")["metadata"]["annotations"]["muster.dev/gpus"].String(), "GPU-0");
}

}  // namespace
}  // namespace muster
