// The chart's pods, run by kubelets from the image.

#include <fmt/format.h>

#include <fstream>
#include <thread>

#include "tests/node/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Not;

class InstalledChart : public NodeTest {
 protected:
  static std::vector<ApiObject> AllPods() {
    return api().List("pods", "labelSelector=app.kubernetes.io/name%3Dmuster");
  }

  static std::string ShellIn(const ApiObject& pod, const std::string& script) {
    return Admin({"kubectl", "exec", "--namespace", kSystem, pod.name(), "--", "sh", "-c", script});
  }

  static bool KubeletCountsProbe(const ApiObject& pod, std::string_view type, std::string_view result) {
    const std::string metrics = api().MustCall("GET", "/api/v1/nodes/" + NodeName(pod) + "/proxy/metrics/probes");
    return metrics.find(fmt::format(R"(pod_uid="{}",probe_type="{}",result="{}")", pod.uid(), type, result)) !=
           std::string::npos;
  }

  static void ExpectAGangToRun(const std::string& name) {
    api().Apply(WorkerJob(name, 2, {.script = "true"}));
    AwaitComplete(name);
  }

  // The same processes still run in them.
  static void ExpectUndisturbed(const std::vector<ApiObject>& pods) {
    for (const ApiObject& before : pods) {
      const ApiObject now = api().Get("pods", before.key());
      EXPECT_FALSE(now["metadata"]["deletionTimestamp"]) << now.name();
      EXPECT_EQ(ContainerStatus(now)["state"].Dump(), ContainerStatus(before)["state"].Dump()) << now.name();
    }
  }

  static void ExpectNoRequestRefused() {
    for (const ApiObject& pod : AllPods()) EXPECT_THAT(LogOf(pod), Not(HasSubstr("forbidden"))) << pod.name();
  }
};

TEST_F(InstalledChart, WorksUnderItsOwnAccountsOnAReadOnlyFileSystem) {
  api().Apply(WorkerPod("first", {}));
  EXPECT_EQ(AwaitRunning("first")["metadata"]["annotations"]["muster.dev/user"].String(), "admin");
  for (const RealNode& node : cluster().nodes()) {
    EXPECT_EQ(api().Get("gpunodes.muster.dev", node.name())["status"]["gpus"].Items().size(), node.gpus().size());
  }
  for (const ApiObject& pod : AllPods()) {
    SCOPED_TRACE(pod.name());
    const std::string inside =
        ShellIn(pod, R"(echo >/tmp/file; while read -r line; do echo $line; done </proc/1/status)");
    EXPECT_THAT(inside, HasSubstr("Read-only file system"));
    EXPECT_THAT(inside, HasSubstr("CapEff: 0000000000000000"));
    if (!pod.name().starts_with("muster-agent")) EXPECT_THAT(inside, HasSubstr("Uid: 65532"));
    Eventually("it has passed its liveness probe", [&] { return KubeletCountsProbe(pod, "Liveness", "successful"); });
    EXPECT_EQ(ContainerStatus(pod)["restartCount"].Int(), 0);
  }
  ExpectNoRequestRefused();
}

TEST_F(InstalledChart, TakesANewConfigWithoutARestart) {
  const std::vector<ApiObject> pods = AllPods();
  // The time zone has to be in the image.
  UpgradeChart({"--set-json", R"(config={"rescheduling": {"timeWindows":
      {"timeZone": "Europe/Berlin", "zones": {"night": "22:00-06:00"}}}})"});
  Eventually("the leader publishes the new settings", [] {
    const ApiObject settings = api().Get("configmaps", fmt::format("{}/muster-settings", kSystem));
    return settings["data"].Dump().find("Europe/Berlin") != std::string::npos;
  });
  ExpectUndisturbed(pods);
}

TEST_F(InstalledChart, FailsOverWhenTheLeaderIsKilled) {
  api().Apply(WorkerJob("before", 2, {}));
  const std::vector<ApiObject> running = AwaitRunningJob("before", 2);
  const std::string killed = Leader();
  const std::string pod = fmt::format("{}/{}", kSystem, killed.substr(0, killed.find('_')));
  const ApiObject leader = api().Get("pods", pod);
  cluster().Node(NodeName(leader)).KillContainer(ContainerStatus(leader)["containerID"].String());

  ExpectAGangToRun("after");
  EXPECT_NE(Leader(), killed);
  Eventually("the killed replica is back", [&] {
    const ApiObject now = api().Get("pods", pod);
    return ContainerStatus(now)["restartCount"].Int() == 1 && ContainerStatus(now)["ready"].Bool();
  });
  AwaitRollout();
  ExpectUndisturbed(running);
}

// With one replica, whose Service knows only the old pod for a moment, no request can reach the new one by luck.
TEST_F(InstalledChart, TheWebhookMissesNoPodWhileTheSchedulersAreReplaced) {
  const std::string replaced = Leader();
  int seen = 0, missed = 0;
  {
    const std::jthread prober([&](const std::stop_token& stop) {
      for (AdminApi own_api(cluster().control_plane().kubeconfig()); !stop.stop_requested();) {
        ++(WebhookSeesAPod(own_api) ? seen : missed);
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
      }
    });
    UpgradeChart({"--set=scheduler.replicas=1"});
    Admin({"kubectl", "rollout", "restart", "deployment/muster", "--namespace", kSystem});
    AwaitRollout();
  }
  EXPECT_GT(seen, 0);
  EXPECT_EQ(missed, 0);
  ExpectAGangToRun("after");
  EXPECT_NE(Leader(), replaced);
  UpgradeChart({"--set=scheduler.replicas=2"});
}

// The commands are those of docs/install.md.
TEST_F(InstalledChart, UpgradesFromTheEarlierReleaseWithJobsRunningAndObjectsStored) {
  Admin({"helm", "uninstall", "muster", "--namespace", kSystem});
  Admin({"kubectl", "delete", "secret", "muster-webhook", "--namespace", kSystem});
  Admin({"kubectl", "delete", "--filename=chart/crds/"});
  Eventually("the chart's pods are gone", [] { return AllPods().empty(); });

  // One node has the device plugin, and the other is on the direct route.
  device_plugins_.emplace_back(cluster().control_plane(), cluster().Node("node-1"));
  Admin({"kubectl", "label", "node", "node-2", "muster.dev/gpu-route=direct"});
  InstallChart("earlier/chart", {"--set=image.tag=earlier,agent.runtimeClassName=nvidia"});
  api().Apply(R"(
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 2}}}
---
apiVersion: muster.dev/v1
kind: Reservation
metadata: {name: booked}
spec: {shapes: [{requests: {nvidia.com/gpu: 2}}], owners: {matchLabels: {booked: 'yes'}}, ttl: 1h}
)");
  const std::string cordoned = cluster().Node("node-2").gpus()[0];
  api().Patch("gpunodes.muster.dev", "node-2", fmt::format("spec: {{cordoned: [{}]}}", cordoned));
  const auto reservation_is_active = [] {
    return api().Get("reservations.muster.dev", "booked")["status"]["phase"].String() == "Active";
  };
  Eventually("the reservation is active", reservation_is_active);

  const Worker of_team = {.limits = "nvidia.com/gpu: 1",
                          .labels = "muster.dev/queue: team",
                          .script = "until [ -e /shared/enough ]; do sleep 0.2; done"};
  api().Apply(WorkerJob("running", 2, of_team) +
              WorkerPod("old-share", {.annotations = "muster.dev/gpu-fraction: '0.6'"}));
  std::vector<ApiObject> pods = AwaitRunningJob("running", 2);
  pods.push_back(AwaitRunning("old-share"));
  api().Apply(WorkerJob("waiting", 2, of_team));
  GpusByPod seen = SeenInContainers(pods);

  Admin({"kubectl", "apply", "--server-side", "--force-conflicts", "--filename=chart/crds/"});
  UpgradeChart({"--set=image.tag="});
  for (const ApiObject& pod : AllPods()) EXPECT_THAT(ContainerStatus(pod)["image"].Dump(), Not(HasSubstr("earlier")));

  // The new leader knows of the share, the cordon, the reservation and the queue's limit.
  api().Apply(WorkerPod("new-share", {.annotations = "muster.dev/gpu-fraction: '0.6'"}) +
              WorkerPod("stranger", {.limits = "nvidia.com/gpu: 2"}));
  seen.merge(SeenInContainers({AwaitRunning("new-share")}));
  EXPECT_NE(seen.at("new-share"), seen.at("old-share"));
  EXPECT_THAT(seen.at("new-share"), testing::ElementsAre(Not(cordoned)));
  AwaitWaiting("stranger");
  EXPECT_TRUE(reservation_is_active());
  EXPECT_THAT(Admin({"muster", "explain", "waiting"}), HasSubstr("limit"));
  api().Apply(WorkerPod("owner", {.limits = "nvidia.com/gpu: 2", .labels = "booked: 'yes'"}));
  seen.merge(SeenInContainers({AwaitRunning("owner")}));
  ExpectReported(seen);
  ExpectUndisturbed(pods);

  api().DeleteGracefully("pods", "stranger");
  std::ofstream(SharedFolder() / "enough").close();
  AwaitComplete("running");
  AwaitComplete("waiting");
  ExpectNoRequestRefused();
}

}  // namespace
}  // namespace muster
