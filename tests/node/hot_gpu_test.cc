#include <fmt/format.h>

#include <fstream>

#include "formats/document.h"
#include "tests/node/fixture.h"

namespace muster {
namespace {

using HotGpu = NodeTest;

// Counts steps from its checkpoint until the test has seen enough. It saves only when it is told to stop.
constexpr char kTrainer[] = R"(
  file=/shared/checkpoint-$JOB_COMPLETION_INDEX;
  step=$(cat $file 2>/dev/null || echo 0);
  trap "echo \$step >$file; exit 143" TERM;
  echo "starting after step $step";
  until [ -e /shared/enough ]; do step=$((step + 1)); echo "did step $step"; sleep 0.2; done)";

TEST_F(HotGpu, ItsJobIsRequeuedAndFinishesElsewhereFromItsCheckpoint) {
  StartDevicePlugins();
  api().Apply(WorkerJob("train", 2, {.limits = "nvidia.com/gpu: 2", .script = kTrainer}));
  const std::vector<ApiObject> first = AwaitRunningJob("train", 2);
  const GpusByPod seen = SeenInContainers(first);
  ExpectReported(seen);
  for (const ApiObject& pod : first) {
    Eventually("it has work to lose", [&] { return LogOf(pod).find("did step 3") != std::string::npos; });
  }

  const std::string hot_node = NodeName(first[0]);
  const std::string hot_gpu = *seen.at(first[0].name()).begin();
  cluster().Node(hot_node).Overheat(hot_gpu);
  Eventually("the first pods are gone",
             [&] { return !api().Find("pods", first[0].name()) && !api().Find("pods", first[1].name()); });
  const std::vector<ApiObject> second = AwaitRunningJob("train", 2);
  ExpectReported(SeenInContainers(second));
  EXPECT_THAT(Admin({"muster", "gpus", hot_node}), testing::ContainsRegex(hot_gpu + "[^\n]*Quarantined"));

  std::ofstream(SharedFolder() / "enough").close();
  AwaitComplete("train");
  for (const ApiObject& pod : second) {
    EXPECT_NE(NodeName(pod), hot_node);
    const std::string_view index = pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"].String();
    const int saved = std::stoi(ReadTextFile(SharedFolder() / fmt::format("checkpoint-{}", index)));
    EXPECT_GE(saved, 3);
    EXPECT_THAT(LogOf(pod), testing::HasSubstr(fmt::format("starting after step {}\n", saved)));
  }
  const ApiObject job = api().Get("jobs.batch", "train");
  EXPECT_EQ(job["metadata"]["annotations"]["muster.dev/requeues"].String(), "1");
  EXPECT_EQ(job["status"]["failed"].Int().value_or(0), 0);

  cluster().Node(hot_node).Overheat({});
  api().Apply(WorkerJob("every-gpu", 2, {.limits = "nvidia.com/gpu: 4", .script = "true"}));
  AwaitComplete("every-gpu");
}

}  // namespace
}  // namespace muster
