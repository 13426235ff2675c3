// `muster jobs` and `drain`, and what users may do and see under the chart's roles.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "formats/document.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Jobs : public ClusterTest {
 protected:
  using Words = std::vector<std::string>;

  // Alice and Bob work in `default`, and Ada administers. The scheduler runs under its own account.
  void InstallChart() {
    const CommandResult result =
        RunCommand({*FindProgram("helm"), "install", "muster", "deploy/chart", "--namespace=ml", "--create-namespace",
                    "--set=webhook.enabled=false", "--kubeconfig=" + control_plane().kubeconfig()},
                   {"HOME=" + control_plane().dir().path().string()});
    ASSERT_EQ(result.status, 0) << result.output;
    Apply(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: users},
 roleRef: {kind: ClusterRole, name: muster-user}, subjects: [{kind: User, name: alice}, {kind: User, name: bob}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: admins},
 roleRef: {kind: ClusterRole, name: muster-admin}, subjects: [{kind: User, name: ada}]})");
    StartMuster({.flags = {"--leader-elect-namespace=ml"},
                 .kubeconfig = KubeconfigAs("system:serviceaccount:ml:muster"),
                 .leader_elect = true});
    Eventually("the roles count", [&] { return Run("ada", {"jobs"}).status == 0; });
  }

  // With no name, that of the cluster's own administrator.
  std::string KubeconfigAs(const std::string& user) {
    if (user.empty()) return control_plane().kubeconfig();
    std::string text = ReadTextFile(control_plane().kubeconfig());
    text.insert(text.find("token:"), fmt::format("as: '{}', ", user));
    return control_plane().dir().Write("as-" + user, text);
  }
  CommandResult Run(const std::string& user, Words words) {
    words.insert(words.begin(), BuiltProgram("muster"));
    words.push_back("--kubeconfig=" + KubeconfigAs(user));
    return RunCommand(words);
  }
  std::string Says(const std::string& user, const Words& words, int status = 0) {
    const CommandResult result = Run(user, words);
    EXPECT_EQ(result.status, status) << result.output;
    return result.output;
  }
  ApiObject JsonOf(const std::string& user, Words words) {
    words.emplace_back("-ojson");
    const std::string output = Says(user, words);
    return ApiObject(output.substr(output.find("{\"")));
  }

  // A policy comes into force a moment after it is created.
  void ExpectRefused(const std::string& user, const std::string& path, const std::string& annotations,
                     const std::string& why) {
    AdminApi caller(KubeconfigAs(user));
    Eventually(fmt::format("{} may not set {}", user, annotations), [&] {
      const AdminApi::Reply reply = caller.Call("PATCH", path + "?dryRun=All",
                                                fmt::format(R"({{"metadata":{{"annotations":{}}}}})", annotations));
      return reply.status == 403 && reply.body.find(why) != std::string::npos;
    });
  }

  static std::string JobManifest(std::string_view name, std::string_view metadata, std::string_view spec) {
    return fmt::format(
        "---\n{{apiVersion: batch/v1, kind: Job, metadata: {{name: {}, {}}}, spec: {{{}, template: {{spec: {{"
        "schedulerName: muster, restartPolicy: Never, "
        "containers: [{{name: c, image: i, resources: {{limits: {{nvidia.com/gpu: 4}}}}}}]}}}}}}}}\n",
        name, metadata, spec);
  }
};

TEST_F(Jobs, AUserActsOnlyOnTheirOwnJobAndOnlyAnAdministratorBumps) {
  if (!FindProgram("helm")) GTEST_SKIP() << "needs helm";
  ASSERT_NO_FATAL_FAILURE(InstallChart());
  Adopt(control_plane().StartControllerManager("job-controller"));
  Apply(GpuNodes(1) + JobManifest("train", "labels: {muster.dev/gang: train}, annotations: {muster.dev/user: alice}",
                                  "parallelism: 2, backoffLimit: 0"));
  const auto train = [&] { return Says("ada", {"jobs", "-l", "job-name=train"}); };
  const auto await_train = [&](const std::string& text) {
    Eventually("train shows " + text, [&] { return train().find(text) != std::string::npos; });
  };
  await_train("running");
  // Of one user, so that age alone orders them; within a second, their names do.
  for (const char* name : {"young", "youngest"})
    Apply(PodManifest({.name = name, .gpus = 8, .annotations = {{"muster.dev/user", "alice"}}}));

  const std::string job = "/apis/batch/v1/namespaces/default/jobs/train";
  const std::string bump =
      fmt::format(R"({{"muster.dev/bumped": "2030-01-01T00:00:00Z {}"}})", api().Get("jobs.batch", "train").uid());
  ExpectRefused("bob", job, R"({"muster.dev/hold": "user"})", "own user");
  ExpectRefused("bob", job, R"({"muster.dev/requeue": "2030-01-01T00:00:00Z"})", "own user");
  ExpectRefused("alice", job, bump, "may bump");
  EXPECT_THAT(Says("bob", {"jobs", "requeue", "train"}, 1), HasSubstr("belongs to alice"));
  EXPECT_THAT(Says("alice", {"jobs", "bump", "train"}, 1), HasSubstr("only an administrator"));
  EXPECT_THAT(Says("alice", {"jobs", "release", "train"}, 1), HasSubstr("not held"));
  EXPECT_THAT(Says("alice", {"drain", "-l", "kubernetes.io/hostname=n1", "--for=1h"}, 1), HasSubstr("may not"));

  EXPECT_THAT(Says("ada", {"jobs", "bump", "youngest"}), Not(HasSubstr("note:")));
  EXPECT_THAT(WaitForEvent("youngest", "Bumped"), HasSubstr("by ada"));
  EXPECT_THAT(Says("ada", {"jobs"}), AllOf(ContainsRegex("pod/youngest .* 1/2 "), Not(HasSubstr("note:"))));

  Says("alice", {"jobs", "hold", "train"});
  EXPECT_EQ(WaitForEvent("train", "Held"), "Held by alice");
  ExpectRefused("bob", job, R"({"muster.dev/hold": null})", "own user");
  Says("alice", {"jobs", "requeue", "train"});
  WaitBound({"youngest"});
  await_train("is held");
  EXPECT_THAT(Says("ada", {"explain", "train"}), AllOf(ContainsRegex("Requeued: +once"), HasSubstr("jobs release")));
  EXPECT_THAT(Says("alice", {"jobs", "requeue", "youngest"}, 1), HasSubstr("has no controller"));

  Says("ada", {"jobs", "hold", "train"});
  ExpectRefused("alice", job, R"({"muster.dev/hold": null})", "administrator's hold");
  EXPECT_THAT(Says("alice", {"jobs", "release", "train"}, 1), HasSubstr("held by an administrator"));
  Says("ada", {"jobs", "release", "train"});
  await_train(" 1/2 ");
  Finish({"youngest"});
  await_train("running");
  EXPECT_EQ(NodeOf("young"), "");
  EXPECT_EQ(api().Get("jobs.batch", "train")["metadata"]["annotations"]["muster.dev/requeues"].String(), "1");
}

TEST_F(Jobs, AResearcherLearnsWhereTheyStandAndNoOtherNamespacesNames) {
  if (!FindProgram("helm")) GTEST_SKIP() << "needs helm";
  const StringMap in_lab = {{"muster.dev/queue", "lab"}};
  const StringMap for_2h = {{"muster.dev/max-runtime", "2h"}};
  Apply(GpuNodes(1) + R"(---
{apiVersion: v1, kind: Namespace, metadata: {name: secret}}
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: lab}, spec: {guarantee: {nvidia.com/gpu: 6}}}
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: secret-queue}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: rush}, value: 9}
)");
  RunOn("n1", {.name = "low", .gpus = 8, .labels = in_lab});
  const TestPod theirs{
      .name = "secret/plan", .gpus = 8, .labels = in_lab, .annotations = for_2h, .spec = "priorityClassName: rush"};
  Apply(PodManifests(2, theirs) + PodManifest({.name = "mine", .gpus = 8, .labels = in_lab}));
  ASSERT_NO_FATAL_FAILURE(InstallChart());
  EXPECT_THAT(WaitForEvent("low", "Preempted"), HasSubstr("by a pod of another namespace"));
  WaitBound({"secret/plan-0"});
  Eventually("the Standing is current",
             [&] { return Run("alice", {"jobs"}).output.find(" 2/2 ") != std::string::npos; });

  const std::string listed = Says("alice", {"jobs", "-owide"});
  const std::string explained = Says("alice", {"explain", "mine"});
  const std::string queues = Says("alice", {"queues"});
  EXPECT_THAT(listed, ContainsRegex("pod/mine +- +lab +waiting +8 +[0-9]+s +2/2 +in 4h "));
  EXPECT_THAT(explained, AllOf(HasSubstr("2 of 2 in its queue"), ContainsRegex("Estimated start: .*, in 4h"),
                               HasSubstr("once this work ends: a pod of another namespace.")));
  EXPECT_THAT(queues, ContainsRegex("lab +1 +1 +2 +nvidia.com/gpu +8 +0 +6 +- +16"));
  EXPECT_THAT(Says("ada", {"explain", "mine"}), AllOf(HasSubstr("pod secret/plan-0"), HasSubstr(", in 4h")));

  AdminApi alice(KubeconfigAs("alice"));
  const std::string standings = "/apis/muster.dev/v1/namespaces/default/standings";
  for (const std::string& seen : {listed, explained, queues, alice.MustCall("GET", standings),
                                  alice.MustCall("GET", "/api/v1/namespaces/default/pods"),
                                  alice.MustCall("GET", "/api/v1/namespaces/default/events")})
    EXPECT_THAT(seen, Not(ContainsRegex("secret|plan-")));
  for (const Words& words : {Words{"jobs", "-A"}, Words{"jobs", "-nsecret"}, Words{"explain", "secret/plan-0"},
                             Words{"queues", "-nsecret"}, Words{"jobs", "hold", "secret/plan-1"}, Words{"gpus"}})
    EXPECT_THAT(Says("alice", words, 1), HasSubstr("you may not list"));
  EXPECT_EQ(alice.Call("GET", "/apis/muster.dev/v1/namespaces/secret/standings").status, 403);
  EXPECT_EQ(alice.Call("PATCH", standings + "/muster", R"({"jobs": []})").status, 403);
  EXPECT_EQ(alice.Call("PATCH", "/apis/muster.dev/v1/queues/lab", R"({"spec": {"weight": 9}})").status, 403);

  api().Delete("pods", "mine");
  Eventually("the Standing goes", [&] { return !api().Find("standings.muster.dev", "muster"); });
}

TEST_F(Jobs, JobsWithNoPodsShowTheirTrueCause) {
  Apply(GpuNodes(1) + JobManifest("paused", "labels: {team: a}", "suspend: true, parallelism: 3") +
        JobManifest("queued", "labels: {kueue.x-k8s.io/queue-name: q}", "suspend: true") +
        JobManifest("overran", "labels: {muster.dev/timed-out: 'true'}", "suspend: true") +
        JobManifest("again", "labels: {muster.dev/requeued: 'true'}", "suspend: true") +
        JobManifest("stuck", "", "suspend: false") +
        PodManifest({.name = "gated",
                     .labels = {{"kueue.x-k8s.io/managed", "true"}},
                     .spec = "schedulingGates: [{name: kueue.x-k8s.io/admission}]"}));
  for (const auto& [name, code] : StringMap{{"paused", "Suspended"},
                                            {"queued", "AwaitingKueue"},
                                            {"overran", "TimeLimitExceeded"},
                                            {"again", "JobRequeued"},
                                            {"stuck", "NoPods"},
                                            {"gated", "SchedulingGated"}})
    EXPECT_EQ(JsonOf("", {"explain", name})["gangs"].Items().at(0)["code"].String(), code);
  EXPECT_THAT(Says("", {"explain", "gated"}), AllOf(HasSubstr("waits for Kueue"), Not(HasSubstr("Remove"))));
  EXPECT_EQ(JsonOf("", {"jobs", "-A"})["jobs"].Items().size(), 6U);
  EXPECT_THAT(Says("", {"jobs", "-l", "team in (a)"}),
              AllOf(ContainsRegex("job/paused +- +default +waiting +12 .*is suspended"), Not(HasSubstr("stuck"))));
  EXPECT_THAT(Says("", {"queues"}), ContainsRegex("default +1 +AwaitingKueue"));
  EXPECT_THAT(Says("", {"jobs", "hold"}, 2), HasSubstr("NAME"));

  Process& watch = Adopt(control_plane().Start(
      {BuiltProgram("muster"), "jobs", "-w", "-oname", "--kubeconfig=" + control_plane().kubeconfig()}));
  Eventually("it has listed", [&] { return watch.Log().find("job/stuck") != std::string::npos; });
  Apply(PodManifest({.name = "fresh"}));
  Eventually("it shows the new pod", [&] { return watch.Log().ends_with("job/stuck\npod/fresh\n"); });
}

TEST_F(Jobs, AnEmptyPodGroupAndAJobWhosePodsAreGoneAreExplainedToAnyone) {
  if (!FindProgram("helm")) GTEST_SKIP() << "needs helm";
  Apply(GpuNodes(1) + R"(---
{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: empty}, spec: {minMember: 2}}
---
{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: done}, spec: {pytorchReplicaSpecs: {
  Master: {replicas: 1, template: {spec: {schedulerName: muster, containers: [{name: c}]}}}}}})");
  api().PatchStatus("pytorchjobs.kubeflow.org", "done", "status: {conditions: [{type: Succeeded, status: 'True'}]}");
  ASSERT_NO_FATAL_FAILURE(InstallChart());
  // Only an administrator's command runs an engine, which counts the members.
  for (const auto& [user, reason] : StringMap{{"alice", "has no pods"}, {"ada", "has 0 of the 2 members"}}) {
    EXPECT_THAT(Says(user, {"explain", "empty"}), AllOf(HasSubstr("is waiting"), HasSubstr(reason))) << user;
    EXPECT_THAT(Says(user, {"explain", "done"}), AllOf(HasSubstr("is finished"), Not(HasSubstr("Reason")))) << user;
  }
}

TEST_F(Jobs, AdviceFitsADeadNodeAndAGangThatFillsTheCluster) {
  Apply(GpuNodes(1) +
        NodeManifest({.name = "dead", .spec = "taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]"}));
  RunOn("dead", {.name = "orphan", .gpus = 1});
  RunOn("n1", {.name = "grow-0", .gpus = 8, .gang = "grow", .min_members = 1});
  Apply(PodManifest({.name = "grow-1", .gpus = 8, .gang = "grow", .min_members = 1}));
  EXPECT_THAT(Says("", {"explain", "orphan"}), AllOf(HasSubstr("is lost"), Not(HasSubstr("running"))));
  EXPECT_THAT(Says("", {"jobs"}), ContainsRegex("pod/orphan .* lost "));
  EXPECT_THAT(Says("", {"explain", "grow"}), AllOf(HasSubstr("No other job's end"), Not(HasSubstr("work ends:"))));
}

TEST_F(Jobs, ExplainsEndedJobsPartsAndWhatAnEvictionWouldFail) {
  const std::string fragile =
      JobManifest("fragile", "annotations: {muster.dev/suspendable: 'false'}", "backoffLimit: 0");
  Apply(GpuNodes(1));
  EXPECT_THAT(Says("", {"try", "-f", control_plane().dir().Write("job.yaml", fragile)}),
              HasSubstr("Warning: Eviction fails Job fragile"));
  Apply(fragile + R"(---
{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: torch}, spec: {pytorchReplicaSpecs: {
  Master: {replicas: 1, template: &pod {spec: {schedulerName: muster, containers: [{name: c}]}}},
  Worker: {replicas: 1, template: *pod}}}})");
  const auto owned_by = [](std::string_view api_version, std::string_view kind, std::string_view name) {
    return fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: {}, uid: u, controller: true}}]",
                       api_version, kind, name);
  };
  const auto of_torch = [&](const std::string& role, int gpus) {
    return TestPod{.name = "torch-" + role,
                   .gpus = gpus,
                   .labels = {{"training.kubeflow.org/job-name", "torch"},
                              {"training.kubeflow.org/operator-name", "pytorchjob-controller"},
                              {"training.kubeflow.org/replica-type", role}},
                   .metadata = owned_by("kubeflow.org/v1", "PyTorchJob", "torch")};
  };
  RunOn("n1", {.name = "fragile-0", .gpus = 4, .metadata = owned_by("batch/v1", "Job", "fragile")});
  Apply(PodManifest(of_torch("master", 1)) + PodManifest(of_torch("worker", 8)));
  EXPECT_THAT(Says("", {"explain", "fragile"}), HasSubstr("Eviction fails Job fragile"));
  EXPECT_THAT(Says("", {"jobs", "requeue", "fragile"}, 1), HasSubstr("would not come back"));
  EXPECT_THAT(Says("", {"explain", "torch"}),
              ContainsRegex("master: 0 bound, 1 waiting; needs 1\n +worker: .*lacks room"));
  EXPECT_TRUE(JsonOf("", {"explain", "torch"})["gangs"].Items().at(0)["tree"].Items().at(1)["lacksRoom"].Bool());

  api().Delete("pods", "torch-worker");
  RunOn("n1", of_torch("worker", 4));
  Finish({"torch-master"});
  api().PatchStatus("pytorchjobs.kubeflow.org", "torch", "status: {conditions: [{type: Succeeded, status: 'True'}]}");
  Apply(PodManifest({.name = "preemptor", .gpus = 4}));
  EXPECT_THAT(Says("", {"explain", "torch"}), AllOf(HasSubstr("has ended"), HasSubstr("still holds 4 GPUs")));
  EXPECT_THAT(Says("", {"jobs"}), ContainsRegex("gang/torch .* ended +4 "));
}

TEST_F(Jobs, LearntRunTimesGiveARangeOfStarts) {
  Apply(GpuNodes(1) + R"(---
{apiVersion: muster.dev/v1, kind: History, metadata: {name: muster}, runs: [{sort: "0", seconds: [3600, 7200, 18000]}]})");
  RunOn("n1", {.name = "old", .gpus = 8});
  Apply(PodManifests(2, {.name = "next", .gpus = 8}));
  const ApiObject explained = JsonOf("", {"explain", "next-1"});
  const ApiObject listed = JsonOf("", {"jobs"});
  for (const Json& job : {explained["gangs"].Items().at(0), listed["jobs"].Items().at(1)}) {
    const auto hours_until = [&](const char* field) {
      return std::chrono::round<std::chrono::hours>(ParseTime(job[field].String()).value() - WallTime()).count();
    };
    EXPECT_EQ(hours_until("earliestStart"), 2);
    EXPECT_EQ(hours_until("estimatedStart"), 4);
    EXPECT_EQ(hours_until("latestStart"), 10);
  }
}

TEST_F(Jobs, DrainBooksNodesAndListsWhatWillNotHaveEnded) {
  Apply(NodeManifest({.name = "n1", .labels = {{"rack", "a"}}}) + NodeManifest({.name = "n2"}));
  RunOn("n1", {.name = "brief", .gpus = 1, .annotations = {{"muster.dev/max-runtime", "1h"}}});
  RunOn("n1", {.name = "long", .gpus = 1, .annotations = {{"muster.dev/max-runtime", "9h"}}});
  RunOn("n1", {.name = "endless", .gpus = 1});
  RunOn("n2", {.name = "elsewhere", .gpus = 8});
  EXPECT_THAT(Says("", {"drain", "--selector=rack=a", "--at=2h", "--for=1h", "--dry-run"}),
              AllOf(HasSubstr("would take n1 from"), HasSubstr("default/long"), HasSubstr("default/endless"),
                    Not(ContainsRegex("brief|elsewhere"))));
  EXPECT_THAT(api().List("reservations.muster.dev"), testing::IsEmpty());
  EXPECT_THAT(Says("", {"drain", "-l", "rack=b", "--for=1h"}, 1), HasSubstr("no node matches"));
  EXPECT_THAT(Says("", {"drain", "-l", "rack=a", "--for=1h", "--at=noon"}, 2), HasSubstr("--at: expected"));

  const std::string name(JsonOf("", {"drain", "-l", "rack=a", "--at=2h", "--for=1h"})["reservation"].String());
  const TestPod quick{.name = "quick", .gpus = 1, .annotations = {{"muster.dev/max-runtime", "1h"}}};
  const std::string pods = PodManifest({.name = "open-ended", .gpus = 1}) + PodManifest(quick);
  EXPECT_THAT(Says("", {"try", "-f", control_plane().dir().Write("job.yaml", pods)}),
              AllOf(ContainsRegex("default/quick +n1"), HasSubstr("1 placed, 1 pending")));
  Apply(pods);
  StartMuster();
  WaitBound({"quick"});
  WaitForReason("open-ended", "reservation " + name);
}

TEST_F(Jobs, ACordonHasAReasonAndMayWait) {
  Apply(GpuNodes(1, 1) + R"(---
{apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: GPU-a, memory: 80Gi, health: Healthy}]}})");
  Says("", {"gpus", "cordon", "n1", "0", "--reason=fan noise", "--wait"});
  EXPECT_TRUE(api().Get("gpunodes.muster.dev", "n1")["spec"]["cordons"]["GPU-a"]["wait"].Bool());
  EXPECT_THAT(Says("", {"gpus"}), ContainsRegex("Cordoned .*fan noise"));
  Says("", {"gpus", "uncordon", "n1", "0"});
  EXPECT_FALSE(api().Get("gpunodes.muster.dev", "n1")["spec"]["cordons"]["GPU-a"]);
  EXPECT_THAT(Says("", {"gpus", "uncordon", "n1", "0", "--wait"}, 2), HasSubstr("only for"));
}

}  // namespace
}  // namespace muster
