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
              testing::AllOf(testing::HasSubstr("metadata.annotations['muster.dev/gpus']"),
                             testing::Not(testing::HasSubstr("example.com/direct"))));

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
