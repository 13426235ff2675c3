// What Muster says of GPUs is what reaches the container, on each route.

#include <fmt/format.h>

#include "tests/node/fixture.h"

namespace muster {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::Pair;
using testing::SizeIs;

class Routes : public NodeTest {
 protected:
  static void CreateClass(const std::string& route) {
    api().Apply(fmt::format(R"({{apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {{name: big}}, spec:
        {{resourceName: example.com/big, route: {}, selector: {{models: [Stand-in], minMemory: 40Gi}}}}}})",
                            route));
    // Each replica has its own watch, and the API server picks one at random.
    int in_a_row = 0;
    Eventually("the webhook knows the class", [&] {
      const std::string pod = api().MustCall("POST", "/api/v1/namespaces/default/pods?dryRun=All", R"(
          {"metadata": {"name": "probe"}, "spec": {"schedulerName": "muster", "containers":
           [{"name": "main", "image": "none", "resources": {"limits": {"example.com/big": 1}}}]}})");
      const bool rewritten =
          !ApiObject(pod)["spec"]["containers"].Items().at(0)["resources"]["limits"]["example.com/big"];
      in_a_row = rewritten ? in_a_row + 1 : 0;
      return in_a_row == 8;
    });
  }

  // Seven of the eight GPUs, so that both nodes are used.
  static std::vector<ApiObject> RunGangAndPod() {
    api().Apply(WorkerJob("gang", 2, {.limits = "example.com/big: 3"}) +
                WorkerPod("lone", {.limits = "example.com/big: 1"}));
    std::vector<ApiObject> pods = AwaitRunningJob("gang", 2);
    pods.push_back(AwaitRunning("lone"));
    return pods;
  }

  static void ExpectWholeGpusOfTheirNodes(const std::vector<ApiObject>& pods, const GpusByPod& gpus) {
    ASSERT_THAT(gpus, ElementsAre(Pair(_, SizeIs(3)), Pair(_, SizeIs(3)), Pair("lone", SizeIs(1))));
    std::set<std::string> all;
    for (const ApiObject& pod : pods) {
      EXPECT_THAT(gpus.at(pod.name()), testing::IsSubsetOf(cluster().Node(NodeName(pod)).gpus()));
      all.insert(gpus.at(pod.name()).begin(), gpus.at(pod.name()).end());
    }
    EXPECT_THAT(all, SizeIs(7)) << "two pods have one GPU";
  }

  // Only one GPU is free, so the kubelet would reject this pod if it were bound before a whole node is.
  static void ExpectToWaitForTheGang() {
    api().Apply(WorkerPod("next", {.limits = "example.com/big: 4"}));
    AwaitWaiting("next");
    api().DeleteGracefully("jobs.batch", "gang");
    AwaitRunning("next");
  }
};

TEST_F(Routes, DevicePlugin) {
  StartDevicePlugins();
  CreateClass("devicePlugin");
  const std::vector<ApiObject> pods = RunGangAndPod();
  const GpusByPod seen = SeenInContainers(pods);
  ExpectWholeGpusOfTheirNodes(pods, seen);
  ExpectReported(seen);

  ExpectToWaitForTheGang();
  ExpectReported(SeenInContainers({AwaitRunning("lone"), AwaitRunning("next")}));
}

TEST_F(Routes, Dra) {
  for (const RealNode& node : cluster().nodes()) dra_drivers_.emplace_back(cluster().control_plane(), node);
  const auto prepared = [&] {
    GpusByPod all;
    for (const StandInDraDriver& driver : dra_drivers_) all.merge(driver.Prepared());
    return all;
  };
  CreateClass("dra");
  const std::vector<ApiObject> pods = RunGangAndPod();
  ExpectWholeGpusOfTheirNodes(pods, prepared());
  ExpectReported(prepared());

  ExpectToWaitForTheGang();
  EXPECT_THAT(prepared(), ElementsAre(Pair("lone", SizeIs(1)), Pair("next", SizeIs(4))));
  ExpectReported(prepared());
}

TEST_F(Routes, Direct) {
  Admin({"kubectl", "label", "nodes", "--all", "muster.dev/gpu-route=direct"});
  CreateClass("direct");
  std::vector<ApiObject> pods = RunGangAndPod();
  ExpectWholeGpusOfTheirNodes(pods, SeenInContainers(pods));

  for (const char* name : {"half-0", "half-1"}) {
    api().Apply(WorkerPod(name, {.annotations = "muster.dev/gpu-fraction: '0.5'"}));
  }
  pods.insert(pods.end(), {AwaitRunning("half-0"), AwaitRunning("half-1")});
  const GpusByPod seen = SeenInContainers(pods);
  EXPECT_THAT(seen.at("half-0"), testing::AllOf(SizeIs(1), seen.at("half-1")));
  for (const ApiObject& pod : pods) {
    EXPECT_EQ(seen.at(pod.name()), UuidsIn(pod["metadata"]["annotations"]["muster.dev/gpus"].String())) << pod.name();
  }
  ExpectReported(seen);
}

}  // namespace
}  // namespace muster
