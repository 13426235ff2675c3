// `muster explain`, `try`, `queues` and `gpus`.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class AnswersTest : public ClusterTest {
 protected:
  CommandResult Ask(std::vector<std::string> words) {
    words.insert(words.begin(), BuiltProgram("muster"));
    words.push_back("--kubeconfig=" + (kubeconfig_.empty() ? control_plane().kubeconfig() : kubeconfig_));
    return RunCommand(words);
  }
  std::string Text(const std::vector<std::string>& words, int status = 0) {
    const CommandResult result = Ask(words);
    EXPECT_EQ(result.status, status) << result.output;
    return result.output;
  }
  ApiObject AsJson(std::vector<std::string> words) {
    words.emplace_back("--output=json");
    const std::string output = Text(words);
    return ApiObject(output.substr(output.find("{\"")));  // After any notes.
  }
  ApiObject Explained(const std::string& name) {
    return ApiObject(AsJson({"explain", name})["gangs"].Items().at(0).Dump());
  }
  std::string File(const std::string& text) { return control_plane().dir().Write("job.yaml", text); }
  std::string Tried(const std::string& text, int status = 0) { return Text({"try", "-f", File(text)}, status); }
  void WaitForPublished(const std::string& text) {
    Eventually("the settings are published", [&] {
      return api().MustCall("GET", "/api/v1/configmaps?labelSelector=muster.dev/settings", "").find(text) !=
             std::string::npos;
    });
  }

  std::string kubeconfig_;
};

constexpr const char* kAnswersQueues = R"(
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: org}, spec: {guarantee: {nvidia.com/gpu: 6}}}
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a-team}, spec: {parent: org, limit: {nvidia.com/gpu: 4}}}
---
)";

TEST_F(AnswersTest, ExplainsAWaitAndEstimatesTheStartBehindOthers) {
  Apply(GpuNodes(1));
  StartMuster();
  Apply(PodManifest({.name = "old", .gpus = 8, .annotations = {{"muster.dev/max-runtime", "2h"}}}));
  WaitBound({"old"});
  Apply(PodManifest({.name = "a-first", .gpus = 8, .annotations = {{"muster.dev/max-runtime", "3h"}}}) +
        PodManifests(2, {.name = "train", .gpus = 4, .gang = "train", .min_members = 2}));
  const std::string reason = WaitForReason("train-1", "needs 2 x 4");

  const ApiObject gang = Explained("train");
  EXPECT_EQ(gang["reason"].String(), reason);
  EXPECT_FALSE(gang["schedulerReason"]);
  EXPECT_EQ(gang["place"].Int(), 2);
  EXPECT_THAT(gang["ahead"].Strings(), ElementsAre("pod default/a-first"));
  EXPECT_THAT(gang["remedies"].Strings(), testing::Contains("There is room once this work ends: pod default/old."));
  const ApiObject old = Explained("pod/old");
  EXPECT_EQ(ParseTime(gang["estimatedStart"].String()),
            *ParseTime(old["declaredEnd"].String()) + std::chrono::hours(3));
  EXPECT_THAT(Text({"explain", "train-1"}), AllOf(HasSubstr("gang default/train is waiting"), HasSubstr("2 of 2 in")));
  EXPECT_THAT(Text({"explain", "old"}), AllOf(HasSubstr("8 of the 8 GPUs"), ContainsRegex("default/old +n1")));
  EXPECT_THAT(Text({"explain", "deployment/train"}, 1), HasSubstr("has no pod"));
}

TEST_F(AnswersTest, GivesNoEstimateWithoutRunTimesAndNamesWhatCannotFit) {
  Apply(GpuNodes(1));
  RunOn("n1", {.name = "old", .gpus = 8});
  Apply(PodManifest({.name = "next", .gpus = 1}) + PodManifest({.name = "huge", .gpus = 9}) +
        PodManifest({.name = "half", .gang = "pair", .min_members = 2}));
  EXPECT_FALSE(Explained("next")["estimatedStart"]);
  EXPECT_THAT(Text({"explain", "huge"}), HasSubstr("even empty, the cluster has room for 0"));
  EXPECT_THAT(Text({"explain", "gang/pair"}), HasSubstr("Create its missing members"));
}

TEST_F(AnswersTest, ShowsTheLiveReasonWhenItDiffersWithoutItsControlCharacters) {
  Apply(GpuNodes(1) +
        PodManifest({.name = "p",
                     .gpus = 1,
                     .scheduler = "other",
                     .metadata = "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: u}]"}));
  api().PatchStatus(
      "pods", "p",
      R"({"status":{"conditions":[{"type":"PodScheduled","status":"False","message":"a\u001b[2J\u009bb"}]}})");
  EXPECT_THAT(Text({"explain", "job/j"}),
              AllOf(HasSubstr("pod default/p is waiting"), ContainsRegex("Room now on: +n1"),
                    HasSubstr("answers to that name"), HasSubstr(R"(a\x1b[2J\x9bb)")));
  EXPECT_THAT(Text({"explain", "p", "-o", "json"}), HasSubstr(R"("schedulerReason":"a\u001b[2J\u009bb")"));
  EXPECT_THAT(Text({"explain", "p", "--scheduler-name=muster"}), Not(HasSubstr("Room now")));
  EXPECT_EQ(NodeOf("p"), "");
}

TEST_F(AnswersTest, FallsBackToThePodsConditionForAUserOfOneNamespace) {
  Apply(GpuNodes(1) + PodManifest({.name = "huge", .gpus = 9}) + R"(
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: member}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: pods},
 rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: pods},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pods}, subjects: [{kind: ServiceAccount, name: member}]}
)");
  StartMuster();
  const std::string reason = WaitForReason("huge");
  const ApiObject token(api().MustCall("POST", "/api/v1/namespaces/default/serviceaccounts/member/token", "{}"));
  kubeconfig_ = control_plane().KubeconfigWithToken(std::string(token["status"]["token"].String()));
  Eventually("the role counts", [&] { return Ask({"explain", "huge"}).status == 0; });
  EXPECT_THAT(Text({"explain", "huge"}), AllOf(HasSubstr("you may not list"), HasSubstr(reason)));
  EXPECT_THAT(Text({"queues"}, 1), AllOf(HasSubstr("you may not list pods and nodes"), Not(HasSubstr("podgroups"))));
  EXPECT_THAT(Text({"explain", "default/huge", "-n", "other"}), HasSubstr(reason));
}

TEST_F(AnswersTest, TriesAJobAndChangesNothing) {
  Apply(GpuNodes(2) + "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: rush}, value: 9}");
  RunOn("n1", {.name = "low", .gpus = 8});
  const std::string before = api().Get("pods", "low").json().Dump();
  const TestPod job{.name = "job", .gpus = 8, .gang = "job", .min_members = 2};

  EXPECT_THAT(Text({"try", "-f", File(PodManifest({.name = "one", .gpus = 8}))}),
              AllOf(HasSubstr("It would start now."), ContainsRegex("default/one +n2")));
  EXPECT_THAT(Text({"try", "-f", File(PodManifests(2, job))}), AllOf(HasSubstr("It would wait."), HasSubstr("1 fits")));
  TestPod urgent = job;
  urgent.spec = "priorityClassName: rush";
  const ApiObject outcome = AsJson({"try", "-f", File(PodManifests(2, urgent))});
  EXPECT_TRUE(outcome["starts"].Bool());
  EXPECT_EQ(outcome["placements"].Items().size(), 2U);
  EXPECT_EQ(outcome["evictions"].Items().at(0)["pod"].String(), "default/low");
  EXPECT_THAT(Text({"try", "-f", File(PodManifest({.name = "low"}))}, 2), HasSubstr("already exists"));
  EXPECT_THAT(Text({"try", "-f", File("kind: [")}, 2), HasSubstr("job.yaml:"));

  EXPECT_EQ(api().List("pods").size(), 1U);
  EXPECT_EQ(api().Get("pods", "low").json().Dump(), before);
}

constexpr const char* kRushClass =
    "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: rush}, value: 9}\n";

TEST_F(AnswersTest, KnowsTheKindsThatTheLeaderDescribes) {
  Apply(GpuNodes(1));
  StartMuster({.config = "kinds: [{apiVersion: example.com/v1, kind: SimJob, plural: simjobs, nameLabel: sim, "
                         "roles: [{name: rank, replicas: spec.size, template: spec.template}]}]"});
  const auto job = [](std::string_view name, int size) {
    return fmt::format(
        "{{apiVersion: example.com/v1, kind: SimJob, metadata: {{name: {}}}, spec: {{size: {}, template: "
        "{{spec: {{schedulerName: muster, containers: [{{resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}}}}}}}\n",
        name, size);
  };
  Apply(job("pair", 2));
  Apply(PodManifests(2, {.name = "rank", .gpus = 8, .labels = {{"sim", "pair"}}}));
  const std::string reason = WaitForReason("rank-0", "gang pair needs 2 x 8");
  WaitForPublished("SimJob");
  EXPECT_EQ(Explained("simjob/pair")["reason"].String(), reason);
  EXPECT_THAT(Tried(job("single", 1)), HasSubstr("It would start now."));
}

TEST_F(AnswersTest, TriesATrainJobWithTheClustersRuntime) {
  Apply(GpuNodes(2) + R"(---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: torch}
spec:
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec: {template: {spec: {schedulerName: muster, containers: [{name: node}]}}}
)");
  const auto job = [](int nodes) {
    return fmt::format(
        "{{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {{name: t}}, spec: {{runtimeRef: "
        "{{name: torch}}, trainer: {{numNodes: {}, resourcesPerNode: {{limits: {{nvidia.com/gpu: 8}}}}}}}}}}",
        nodes);
  };
  EXPECT_THAT(Tried(job(2)), HasSubstr("It would start now."));
  EXPECT_THAT(Tried(job(3)), HasSubstr("It would wait."));
}

TEST_F(AnswersTest, UsesTheSettingsThatTheLeaderPublishes) {
  Apply(NodeManifest({.name = "n1", .labels = {{"pool", "a"}}}) + NodeManifest({.name = "n2"}));
  RunOn("n1", {.name = "old", .gpus = 8, .scheduler = "own"});
  const std::string job = PodManifest({.name = "new", .gpus = 8, .scheduler = "own"});
  EXPECT_THAT(Tried(job), AllOf(HasSubstr("assumes the defaults"), HasSubstr("It would start now.")));
  EXPECT_THAT(AsJson({"explain", "old"})["settings"]["assumedSchedulerNames"].Strings(), ElementsAre("own"));

  StartMuster({.flags = {"--scheduler-name=own"}, .config = "nodePool: {pool: a}"});
  WaitForPublished("nodePool");
  EXPECT_THAT(Tried(job), AllOf(Not(HasSubstr("note:")), HasSubstr("It would wait.")));
  EXPECT_THAT(Text({"queues"}), ContainsRegex("default +1 +1 +0 +nvidia.com/gpu +8"));
  EXPECT_THAT(Text({"gpus"}), Not(HasSubstr("n2")));
  EXPECT_THAT(Tried(PodManifest({.name = "typo", .scheduler = "onw"}), 2),
              HasSubstr("uses scheduler onw; set schedulerName: own"));

  control_plane().dir().Write(
      "muster.yaml",
      "rescheduling: {load: {target: {cpu: 50}, prometheus: {url: 'http://me:secret@" + muster_address() + "'}}}");
  WaitForPublished("prometheus");
  EXPECT_THAT(api().Get("configmaps", "own-settings").json().Dump(), Not(HasSubstr("secret")));
  EXPECT_THAT(Tried(job), HasSubstr("It would start now."));
}

TEST_F(AnswersTest, NeverTakesKubeSchedulersPodsForItsOwn) {
  Apply(GpuNodes(1) + kRushClass);
  RunOn("n1", {.name = "web", .gpus = 8, .scheduler = "default-scheduler"});
  const std::string forgot =
      PodManifest({.name = "forgot", .gpus = 8, .scheduler = "default-scheduler", .spec = "priorityClassName: rush"});
  const auto redirected = HasSubstr("uses scheduler default-scheduler; set schedulerName: muster");
  EXPECT_THAT(Tried(forgot, 2), redirected);
  Apply(forgot);
  EXPECT_THAT(Text({"explain", "forgot"}), redirected);
  EXPECT_EQ(Explained("default/pod/web")["state"].String(), "running");
}

TEST_F(AnswersTest, TakesStatesAndGracePeriodsFromTheLivePods) {
  Apply(GpuNodes(1) + kRushClass);
  RunOn("n1", {.name = "low", .gpus = 8, .spec = "terminationGracePeriodSeconds: 3600"});
  Apply(PodManifest({.name = "high", .gpus = 4, .spec = "priorityClassName: rush"}));
  EXPECT_THAT(Text({"explain", "low"}),
              AllOf(HasSubstr("low is running"), HasSubstr("would be preempted by pod default/high")));
  EXPECT_THAT(Text({"explain", "high"}), HasSubstr("would preempt default/low"));

  kubelets().slow_to_stop.insert("default/low");
  api().MustCall("DELETE", "/api/v1/namespaces/default/pods/low", "");
  EXPECT_EQ(Explained("low")["state"].String(), "terminating");
  EXPECT_EQ(Explained("high")["estimatedStart"].String(),
            api().Get("pods", "low")["metadata"]["deletionTimestamp"].String());
  EXPECT_THAT(Tried(PodManifest({.name = "x", .gpus = 4})), HasSubstr("once 1 terminating pod has gone"));
  EXPECT_THAT(Tried(PodManifest({.name = "cpu"})), HasSubstr("It would start now."));
}

TEST_F(AnswersTest, ChoosesTheRemedyFromTheCause) {
  Apply(NodeManifest({.name = "shut", .labels = {{"a", "shut"}}, .spec = "unschedulable: true"}) +
        NodeManifest({.name = "kept", .labels = {{"a", "kept"}}, .spec = "taints: [{key: k, effect: NoSchedule}]"}) +
        NodeManifest({.name = "ill", .gpus = 1, .labels = {{"a", "ill"}}}) + R"(
---
{apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: ill}, spec: {cordoned: [GPU-a]},
 status: {gpus: [{uuid: GPU-a, memory: 80Gi, health: Healthy}]}}
)");
  for (const auto& [label, remedy] : StringMap{{"shut", "Uncordon shut."},
                                               {"kept", "Tolerate the taints of kept"},
                                               {"ill", "Return the cordoned"},
                                               {"none", "Change its node selector"}}) {
    Apply(PodManifest({.name = label, .gpus = 1, .spec = fmt::format("nodeSelector: {{a: {}}}", label)}));
    EXPECT_THAT(Explained(label)["remedies"].Strings(), testing::Contains(HasSubstr(remedy)));
  }
  EXPECT_THAT(Text({"gpus", "shut"}), HasSubstr("NodeCordoned"));
}

TEST_F(AnswersTest, NamesTheLeastPriorityAndAFailedMember) {
  Apply(GpuNodes(2) + kRushClass);
  RunOn("n1", {.name = "soon",
               .gpus = 8,
               .annotations = {{"muster.dev/max-runtime", "1h"}},
               .spec = "priorityClassName: rush"});
  for (const char* name : {"g-0", "g-1"}) RunOn("n2", {.name = name, .gpus = 4, .gang = "g", .min_members = 2});
  Apply(PodManifest({.name = "next", .gpus = 8}));
  EXPECT_THAT(Text({"explain", "next"}), HasSubstr("A priority above 0 "));
  api().PatchStatus("pods", "g-0", R"({"status":{"phase":"Failed"}})");
  EXPECT_THAT(Text({"explain", "g"}), AllOf(HasSubstr("1 failed; it needs 2"), HasSubstr("have failed: g-0.")));
}

TEST_F(AnswersTest, CountsAReservationAsHeldUntilItEnds) {
  Apply(GpuNodes(2));
  RunOn("n1", {.name = "old", .gpus = 8});
  Apply(R"({apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: r},
            spec: {owners: {matchLabels: {a: b}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 1h}})" +
        PodManifest({.name = "next", .gpus = 8}) +
        PodManifest({.name = "stray", .gpus = 1, .labels = {{"muster.dev/queue", "nope"}}}));
  const ApiObject reservation = api().Get("reservations.muster.dev", "r");
  EXPECT_EQ(ParseTime(Explained("next")["estimatedStart"].String()),
            *ParseTime(reservation["metadata"]["creationTimestamp"].String()) + std::chrono::hours(1));
  EXPECT_THAT(Text({"explain", "old"}), HasSubstr("0 other nodes are wholly free"));
  EXPECT_THAT(Text({"queues"}), ContainsRegex("default +1 +1 +1 +nvidia.com/gpu +8 +8 +- +- +8\n"));
  EXPECT_EQ(Explained("stray")["queue"].String(), "nope");
}

TEST_F(AnswersTest, TriesALiveClassAndSaysWhyThereIsNothingToTry) {
  const std::string gpu_class = R"(---
{apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: any}, spec: {resourceName: example.com/any, route: devicePlugin}}
)";
  Apply(GpuNodes(1) + gpu_class);
  EXPECT_THAT(Tried(PodManifest({.name = "nowhere/p", .requests = {{"example.com/any", "1"}}})),
              AllOf(HasSubstr("It would start now."), HasSubstr("no namespace nowhere")));
  EXPECT_THAT(Tried(gpu_class, 2), HasSubstr("there is no pod"));
  EXPECT_THAT(Tried(PodManifest({.name = "p", .spec = "nodeName: n1"}), 2), HasSubstr("sets nodeName"));
}

TEST_F(AnswersTest, ShowsQueuesAsATreeAndTheLimitInTheWay) {
  Apply(kAnswersQueues + GpuNodes(1));
  RunOn("n1", {.name = "in", .gpus = 3, .labels = {{"muster.dev/queue", "a-team"}}});
  Apply(PodManifest({.name = "over", .gpus = 2, .labels = {{"muster.dev/queue", "a-team"}}}));
  EXPECT_THAT(Text({"queues"}), ContainsRegex("\norg +1 +1 +1 +nvidia.com/gpu +3 +0 +6 +- +2\n"
                                              "  a-team +1 +1 +1 +nvidia.com/gpu +3 +0 +- +4 +2\n"));
  const ApiObject used = AsJson({"queues", "-n", "default"});
  ASSERT_EQ(used["queues"].Items().size(), 2U);
  EXPECT_EQ(used["queues"].Items()[1]["resources"]["nvidia.com/gpu"]["limit"].Int(), 4);
  EXPECT_THAT(Text({"explain", "over"}), HasSubstr("Raise the limit of queue a-team to 5 nvidia.com/gpu"));
}

TEST_F(AnswersTest, ShowsWhoHasEachGpuOnEveryRoute) {
  Apply(GpuNodes(1, 2) + NodeManifest({.name = "direct", .gpus = 0, .labels = {{"muster.dev/gpu-route", "direct"}}}) +
        NodeManifest({.name = "dra", .gpus = 0}) + R"(
---
{apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: direct}, status: {gpus: [
  {uuid: GPU-a, memory: 80Gi, health: Quarantined, reason: "hot\e"}, {uuid: GPU-b, memory: 80Gi, health: Healthy}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: dra}, spec: {driver: gpu.nvidia.com,
  nodeName: dra, pool: {name: dra, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0}, {name: gpu-1}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: c},
 spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}},
 status: {allocation: {devices: {results: [{request: r, driver: gpu.nvidia.com, pool: dra, device: gpu-1}]}}}}
)");
  RunOn("n1", {.name = "stock", .gpus = 1});
  RunOn("direct",
        {.name = "share", .annotations = {{"muster.dev/gpu-fraction", "0.25"}, {"muster.dev/gpus", "GPU-b"}}});
  RunOn("dra", {.name = "claimant", .spec = "resourceClaims: [{name: c, resourceClaimName: c}]"});
  Apply(PodManifest({.name = "unbound", .gpus = 1}));
  EXPECT_THAT(Text({"gpus"}),
              AllOf(ContainsRegex(R"(direct +0 +GPU-a +- +Quarantined +- +hot\\x1b)"),
                    ContainsRegex(R"(direct +1 +GPU-b +- +Healthy +default/share \(0.25\))"),
                    ContainsRegex("dra +1 +gpu-1 +- +Unknown +default/claimant "),
                    ContainsRegex(R"(n1 +0 +- +- +Unknown +default/stock\*)"), Not(HasSubstr("unbound"))));
  EXPECT_EQ(AsJson({"gpus", "dra"})["nodes"].Items().at(0)["route"].String(), "DRA");
  EXPECT_THAT(Text({"gpus", "n9"}, 1), HasSubstr("no node with GPUs"));

  Text({"gpus", "cordon", "direct", "0", "GPU-b"});
  EXPECT_THAT(Text({"gpus", "direct"}), HasSubstr("Healthy,Cordoned"));
  Text({"gpus", "release", "direct", "GPU-a"});
  const ApiObject gpu_node = api().Get("gpunodes.muster.dev", "direct");
  EXPECT_THAT(gpu_node["spec"]["cordoned"].Strings(), ElementsAre("GPU-b"));
  EXPECT_EQ(gpu_node["metadata"]["annotations"]["muster.dev/release"].String(), "GPU-a");
  EXPECT_THAT(Text({"gpus", "cordon", "direct", "7"}, 2), HasSubstr("has no GPU \"7\""));
  EXPECT_THAT(Text({"gpus", "cordon", "n1", "0"}, 1), HasSubstr("no GpuNode n1"));
  EXPECT_THAT(Text({"gpus", "release", "direct"}, 2), HasSubstr("NODE GPU"));
}

}  // namespace
}  // namespace muster
