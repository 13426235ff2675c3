// Usage, the job log and several node pools, against a real API server.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "formats/document.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Not;

class Accounting : public ClusterTest {
 protected:
  using Words = std::vector<std::string>;

  // Alice works in `vision` and Bob in `speech`. Ada administers.
  void InstallChart() {
    const CommandResult result =
        RunCommand({*FindProgram("helm"), "install", "muster", "deploy/chart", "--namespace=ml", "--create-namespace",
                    "--set=webhook.enabled=false", "--kubeconfig=" + control_plane().kubeconfig()},
                   {"HOME=" + control_plane().dir().path().string()});
    ASSERT_EQ(result.status, 0) << result.output;
    for (const auto& [user, ns] : {std::pair("alice", "vision"), std::pair("bob", "speech")}) {
      Apply(fmt::format(R"(
{{apiVersion: v1, kind: Namespace, metadata: {{name: {1}}}}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{namespace: {1}, name: users}},
 roleRef: {{kind: ClusterRole, name: muster-user}}, subjects: [{{kind: User, name: {0}}}]}})",
                        user, ns));
    }
    Apply(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: admins},
 roleRef: {kind: ClusterRole, name: muster-admin}, subjects: [{kind: User, name: ada}]})");
    Eventually("the roles count", [&] { return Run("ada", {"usage"}).status == 0; });
  }

  std::string KubeconfigAs(const std::string& user) {
    std::string text = ReadTextFile(control_plane().kubeconfig());
    text.insert(text.find("token:"), fmt::format("as: '{}', ", user));
    return control_plane().dir().Write("as-" + user, text);
  }
  CommandResult Run(const std::string& user, Words words) {
    words.insert(words.begin(), BuiltProgram("muster"));
    words.push_back("--kubeconfig=" + KubeconfigAs(user));
    return RunCommand(words);
  }
  Process& StartReplica() {
    Process& replica = StartMuster({.flags = {"--leader-elect-namespace=ml", "--leader-elect-lease-duration=4s"},
                                    .kubeconfig = KubeconfigAs("system:serviceaccount:ml:muster"),
                                    .leader_elect = true});
    WaitUntilMusterIsReady();
    return replica;
  }

  void Submit(const std::string& user, const std::string& ns, const std::string& name, int gpus) {
    const std::string pod =
        PodManifest({.name = ns + '/' + name, .gpus = gpus, .annotations = {{"muster.dev/user", user}}});
    AdminApi(KubeconfigAs(user))
        .MustCall("POST", fmt::format("/api/v1/namespaces/{}/pods", ns),
                  ParseDocuments(pod, "pod").at(0).root().Dump());
  }
  // As its kubelet would. Adds the pod's own GPU-seconds to its user's.
  void End(const std::string& path) {
    Eventually(path + " runs", [&] { return api().Get("pods", path)["status"]["phase"].String() == "Running"; });
    const ApiObject pod = api().Get("pods", path);
    const Time now = WallTime();
    api().PatchStatus(
        "pods", path,
        fmt::format(
            R"({{"status": {{"phase": "Succeeded", "containerStatuses": [{{"name": "{}", "image": "i", "imageID": "", "ready": false, "restartCount": 0, "state": {{"terminated": {{"exitCode": 0, "finishedAt": "{}"}}}}}}]}}}})",
            pod["spec"]["containers"].Items().at(0)["name"].String(), FormatTime(now)));
    const Time bound = *ParseTime(pod.Condition("PodScheduled")["lastTransitionTime"].String());
    const auto gpus = static_cast<double>(KubeletRequests(pod.json()).Get(kGpu));
    const std::string user(pod["metadata"]["annotations"]["muster.dev/user"].String());
    gpu_seconds_[user] += gpus * std::chrono::duration<double>(now - bound).count();
    // A pod's times are whole seconds, and a scheduler hears of its end a moment later.
    tolerance_[user] += gpus * 1.5;
  }

  std::map<std::string, double> gpu_seconds_;
  std::map<std::string, double> tolerance_;
};

TEST_F(Accounting, ATeamsDayAddsUpThroughACrashAndACleanStop) {
  if (!FindProgram("helm")) GTEST_SKIP() << "needs helm";
  InstallChart();
  Apply(NodeManifest({.name = "n1", .labels = {{"nvidia.com/gpu.product", "H100"}}}));
  Process& first = StartReplica();
  Submit("alice", "vision", "long", 4);
  Submit("bob", "speech", "short", 2);
  WaitBound({"vision/long", "speech/short"});
  Submit("bob", "speech", "late", 4);
  Eventually("usage is stored", [&] { return !api().List("usagerecords.muster.dev").empty(); });
  Process& second = StartReplica();

  // This pod ends while nobody leads.
  first.Kill();
  End("speech/short");
  WaitBound({"speech/late"});
  End("speech/late");
  Eventually("the metrics count the wait", [&] {
    return GetFromMuster("/metrics").body.find(R"(muster_job_wait_seconds_count{queue="default"} 1)") !=
           std::string::npos;
  });
  const std::string metrics = GetFromMuster("/metrics").body;
  EXPECT_THAT(metrics, HasSubstr(R"(muster_capacity_gpus{model="H100"} 8)"));
  EXPECT_THAT(metrics, HasSubstr(R"(muster_gpu_seconds_total{queue="default",model="H100"})"));
  Eventually("its end is logged", [&] { return second.Log().find(R"("name":"late")") != std::string::npos; });

  // Only the record of a clean stop can have the time of pods that have gone.
  api().Delete("pods", "speech/short");
  api().Delete("pods", "speech/late");
  Process& third = StartReplica();
  EXPECT_EQ(second.Stop(), 0);
  End("vision/long");
  Eventually("its end is logged", [&] { return third.Log().find(R"("name":"long")") != std::string::npos; });
  EXPECT_EQ(third.Stop(), 0);

  const std::vector<ApiObject> reports = {ApiObject(Run("ada", {"usage", "--by=user", "--since=1d", "-ojson"}).output),
                                          ApiObject(Run("alice", {"usage", "-n", "vision", "-ojson"}).output)};
  EXPECT_EQ(reports[0]["rows"].Items().size(), 2);
  EXPECT_EQ(reports[1]["rows"].Items().size(), 1);
  for (const ApiObject& report : reports) {
    for (const Json& row : report["rows"].Items()) {
      const std::string user(row["user"].String());
      EXPECT_NEAR(*row["gpuHours"].Number() * 3600, gpu_seconds_.at(user), tolerance_.at(user)) << user;
    }
  }
  EXPECT_THAT(Run("ada", {"usage", "--by=namespace,model", "-ocsv"}).output, HasSubstr("\nspeech,H100,0.00"));
  for (const Words& words : {Words{"usage", "-A"}, Words{"usage", "-n", "speech"}}) {
    const CommandResult refused = Run("alice", words);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.output, testing::AllOf(HasSubstr("you may not list"), Not(HasSubstr("bob"))));
  }

  const TempDir& dir = control_plane().dir();
  const std::string log = first.Log() + second.Log() + third.Log();
  EXPECT_THAT(
      log,
      HasSubstr(
          R"("namespace":"speech","name":"short","user":"bob","queue":"default","priority":0,"state":"Succeeded")"));
  const CommandResult replay =
      RunCommand({BuiltProgram("muster"), "simulate", "--nodes", dir.Write("nodes.csv", "name,gpus\nn1,8\n"), "--pods",
                  dir.Write("muster.log", log)});
  EXPECT_EQ(replay.status, 0) << replay.output;
  EXPECT_THAT(replay.output, HasSubstr("3 jobs"));
}

TEST_F(Accounting, LimitsAndReservationsHoldAcrossPools) {
  Apply(NodeManifest({.name = "a1", .labels = {{"pool", "a"}}}) +
        NodeManifest({.name = "b1", .labels = {{"pool", "b"}}}) + R"(
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: small}, spec: {limit: {nvidia.com/gpu: 1}}}
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: big}, spec: {limit: {nvidia.com/gpu: 8}}})");
  for (const char* pool : {"a", "b"}) {
    const std::string config = fmt::format("{{schedulerNames: [{0}], nodePool: {{pool: {0}}}}}", pool);
    StartMuster({.flags = {"--config=" + control_plane().dir().Write(fmt::format("{}.yaml", pool), config)}});
  }
  Eventually("both have a record", [&] { return api().List("usagerecords.muster.dev").size() >= 2; });
  const auto in_queue = [](const char* name, const char* scheduler, const char* queue) {
    return PodManifest({.name = name, .gpus = 1, .scheduler = scheduler, .labels = {{"muster.dev/queue", queue}}});
  };
  Apply(in_queue("first", "b", "small"));
  WaitBound({"first"});
  Apply(in_queue("second", "a", "small"));
  WaitForReason("second", "limit");
  Eventually("the status has both pools", [&] {
    const ApiObject queue = api().Get("queues.muster.dev", "small");
    return queue["status"]["runningGangs"].Int() == 1 && queue["status"]["waitingGangs"].Int() == 1;
  });
  api().Delete("pods", "first");
  WaitBound({"second"});
  api().Delete("pods", "second");

  Apply(R"({apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: r},
    spec: {queue: big, ttl: 1h, owners: {matchLabels: {owner: r}}, shapes: [{requests: {nvidia.com/gpu: 8}}]}})");
  const auto reservation = [&] { return api().Get("reservations.muster.dev", "default/r"); };
  Eventually("it is booked", [&] { return reservation()["status"]["phase"].String() == "Active"; });
  const ApiObject booked = reservation();
  const char* other = booked["status"]["nodes"].Strings().at(0) == "a1" ? "b" : "a";
  // The other pool's node is free, but the queue's quota is taken there too.
  Apply(in_queue("outside", other, "default"));
  WaitBound({"outside"});
  Apply(in_queue("over", other, "big"));
  WaitForReason("over", "limit");
  EXPECT_EQ(reservation()["metadata"]["resourceVersion"].String(), booked["metadata"]["resourceVersion"].String());
  api().Delete("reservations.muster.dev", "default/r");
  WaitBound({"over"});
}

}  // namespace
}  // namespace muster
