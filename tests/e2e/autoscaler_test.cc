#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

constexpr const char* kProvisioningRequests = "provisioningrequests.autoscaling.x-k8s.io";
constexpr const char* kOfRequests = "labelSelector=muster.dev/node-request";

class Autoscalers : public ClusterTest {
 protected:
  std::string ReasonOf(const std::string& pod) {
    return std::string(api().Get("pods", pod).Condition("PodScheduled")["reason"].String());
  }
  void WaitForCode(const std::string& pod, const std::string& code) {
    Eventually(pod + " waits with " + code, [&] { return ReasonOf(pod) == code; });
  }
  bool IsKept(const std::string& node, const char* annotation) {
    return api().Get("nodes", node)["metadata"]["annotations"][annotation].String() == "true";
  }

  ApiObject WaitForRequest() {
    Eventually("nodes are requested", [&] { return !api().List(kProvisioningRequests).empty(); });
    const std::vector<ApiObject> requests = api().List(kProvisioningRequests);
    EXPECT_EQ(requests.size(), 1);
    return requests.at(0);
  }
  // As Cluster Autoscaler does: a request that it cannot meet is not `Failed`, but not `Provisioned` for a reason.
  void Answer(const ApiObject& request, bool granted) {
    api().PatchStatus(kProvisioningRequests, request.key(),
                      fmt::format("status: {{conditions: [{{type: Provisioned, status: '{}', reason: {}, message: {}, "
                                  "lastTransitionTime: '2030-01-31T09:00:00Z'}}]}}",
                                  granted ? "True" : "False", granted ? "CapacityIsProvisioned" : "CapacityIsNotFound",
                                  granted ? "found" : "no node group fits"));
  }
  int64_t GpusAskedBy(const ApiObject& request) {
    int64_t gpus = 0;
    for (const Json& set : request["spec"]["podSets"].Items()) {
      const ApiObject pod = api().Get("podtemplates", std::string(set["podTemplateRef"]["name"].String()));
      const Json each = pod["template"]["spec"]["containers"].Items().at(0)["resources"]["requests"]["nvidia.com/gpu"];
      gpus += set["count"].Int().value_or(0) * std::stoi(each.Scalar());
    }
    return gpus;
  }
  void WaitUntilNothingIsAsked() {
    Eventually("the request is cleaned up", [&] {
      return api().List(kProvisioningRequests).empty() && api().List("podtemplates").empty() &&
             api().List("pods", kOfRequests).empty();
    });
  }
};

TEST_F(Autoscalers, APoolIsScaledFromZeroForALeaderAndItsWorkersButNotForAJobOverQuota) {
  constexpr const char* kKept = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
  const MusterOptions options{.config = "autoscaler: clusterAutoscaler"};
  Process& first = StartMuster(options);
  Apply("{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: small}, spec: {limit: {nvidia.com/gpu: 8}}}");
  Apply(PodManifests(
      2, {.name = "over", .gpus = 8, .gang = "over", .min_members = 2, .labels = {{"muster.dev/queue", "small"}}}));
  WaitForReason("over-0", "No nodes are asked for");
  EXPECT_NE(ReasonOf("over-0"), "Unschedulable");

  Apply(R"(
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: llm}
spec:
  startupPolicy: LeaderReady
  leaderWorkerTemplate:
    size: 3
    workerTemplate: {spec: {schedulerName: muster, containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}
)");
  Apply(PodManifest({.name = "llm-0",
                     .gpus = 8,
                     .labels = {{"leaderworkerset.sigs.k8s.io/name", "llm"},
                                {"leaderworkerset.sigs.k8s.io/group-index", "0"},
                                {"leaderworkerset.sigs.k8s.io/worker-index", "0"}},
                     .annotations = {{"leaderworkerset.sigs.k8s.io/size", "3"}}}));
  const ApiObject request = WaitForRequest();
  EXPECT_EQ(GpusAskedBy(request), 24);
  WaitForCode("llm-0", "WaitingForNodes");

  Answer(request, /*granted=*/true);
  Apply(GpuNodes(2));
  Eventually("the first nodes are kept", [&] { return IsKept("n1", kKept) && IsKept("n2", kKept); });
  first.Kill();
  Apply(PodManifest({.name = "small", .gpus = 1, .spec = "nodeSelector: {kubernetes.io/hostname: n1}"}));
  StartMuster(options);
  WaitForReason("small", "held");
  api().Delete("pods", "small");
  EXPECT_EQ(api().Get(kProvisioningRequests, request.key()).uid(), request.uid());

  Apply(NodeManifest({.name = "n3"}));
  WaitBound({"llm-0"});
  WaitUntilNothingIsAsked();
  api().Delete("leaderworkersets.leaderworkerset.x-k8s.io", "llm");
  api().Delete("pods", "llm-0");
  Eventually("the nodes may go", [&] { return !IsKept("n1", kKept) && !IsKept("n2", kKept) && !IsKept("n3", kKept); });
  EXPECT_THAT(api().List(kProvisioningRequests), testing::IsEmpty());
}

TEST_F(Autoscalers, ARefusedRequestIsCleanedUpAndExplained) {
  StartMuster({.config = "autoscaler: clusterAutoscaler"});
  Apply(PodManifests(2, {.name = "big", .gpus = 8, .gang = "big", .min_members = 2}));
  Answer(WaitForRequest(), /*granted=*/false);
  WaitForCode("big-1", "ScaleUpFailed");
  WaitUntilNothingIsAsked();
  const CommandResult explained =
      RunCommand({BuiltProgram("muster"), "explain", "big-1", "--kubeconfig=" + control_plane().kubeconfig()});
  EXPECT_EQ(explained.status, 0);
  EXPECT_THAT(explained.output, testing::HasSubstr("no node group fits"));
}

TEST_F(Autoscalers, KarpenterIsShownAPlaceholderForEachPodUntilTheGangStarts) {
  Apply(NodeManifest({.name = "old", .labels = {{"rack", "a"}}}));
  api().Patch("nodes", "old", "metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}}");
  StartMuster({.config = "autoscaler: karpenter"});
  Apply(PodManifests(2, {.name = "big",
                         .gpus = 8,
                         .gang = "big",
                         .min_members = 2,
                         .annotations = {{"muster.dev/topology-required", "rack"}}}));
  Eventually("two placeholders are unschedulable", [&] {
    return std::ranges::count_if(api().List("pods", kOfRequests),
                                 [&](const ApiObject& pod) { return ReasonOf(pod.key()) == "Unschedulable"; }) == 2;
  });
  const std::string affinity = api().List("pods", kOfRequests).at(0)["spec"]["affinity"].Dump();
  EXPECT_THAT(affinity, testing::AllOf(testing::HasSubstr("muster.dev/no-room"), testing::HasSubstr("rack")));
  const auto has_no_room = [&] { return bool{api().Get("nodes", "old")["metadata"]["labels"]["muster.dev/no-room"]}; };
  Eventually("the old node is ruled out", has_no_room);
  WaitForCode("big-0", "WaitingForNodes");

  Apply(NodeManifest({.name = "new", .labels = {{"rack", "a"}}}));
  WaitBound(PodNames(2, "big"));
  WaitUntilNothingIsAsked();
  Eventually("the new node is kept", [&] { return IsKept("new", "karpenter.sh/do-not-disrupt") && !has_no_room(); });
  Finish(PodNames(2, "big"));
  Eventually("it may go", [&] { return !IsKept("new", "karpenter.sh/do-not-disrupt"); });
  EXPECT_TRUE(IsKept("old", "karpenter.sh/do-not-disrupt")) << "an administrator's own annotation stays";
}

}  // namespace
}  // namespace muster
