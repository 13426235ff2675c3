// What a full cluster costs: 5,000 nodes, 40,000 GPUs and 1,000 queues.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>

#include "bench/engine_clusters.h"
#include "tests/engine/builders.h"

namespace muster {
namespace {

constexpr int kFullNodes = 5000;
constexpr int kBenchQueues = 1000;

std::shared_ptr<const Wishes> InQueue(size_t index) {
  return std::make_shared<const Wishes>(Wishes{.queue = fmt::format("team-{}", index)});
}

// Every GPU runs a lone pod, which is the most victims there can be to choose from. Ten departments of 100 queues
// are each guaranteed half of what they use; queue 0 is guaranteed 512 GPUs and uses none.
void FillEveryGpu(BenchCluster& cluster) {
  for (int i = 0; i < 10; ++i) cluster.engine.Set(QueueNamed(fmt::format("department-{}", i)));
  for (int i = 0; i < kBenchQueues; ++i) {
    Queue queue = QueueNamed(fmt::format("team-{}", i));
    queue.parent = fmt::format("department-{}", i % 10);
    queue.guarantee = {{kGpu, i == 0 ? 512 : 20}};
    cluster.engine.Set(std::move(queue));
  }
  const auto demands = Asking(1, 4000);
  for (int i = 0; i < kFullNodes * BenchCluster::kGpusPerNode; ++i) {
    Pod pod = cluster.NewPod(demands);
    pod.wishes = InQueue(1 + cluster.Draw(kBenchQueues - 1));
    pod.priority = static_cast<int32_t>(cluster.Draw(3));
    pod.node_name = BenchCluster::NodeName(i / BenchCluster::kGpusPerNode);
    pod.scheduled = cluster.now - std::chrono::seconds(cluster.Draw(86'400));
    cluster.engine.Set(std::move(pod));
  }
  cluster.Settle();
}

void SubmitGang(BenchCluster& cluster, int pods, const std::shared_ptr<const Demands>& demands, size_t queue) {
  std::shared_ptr<const Membership> gang;
  for (int i = 0; i < pods; ++i) {
    Pod pod = cluster.NewPod(demands);
    if (!gang) gang = InGang(pod.ref.name, pods);
    pod.membership = gang;
    pod.wishes = InQueue(queue);
    cluster.engine.Set(std::move(pod));
  }
}

void VictimsFor512Gpus(benchmark::State& state) {
  const int pods = static_cast<int>(state.range(0));
  while (state.KeepRunning()) {
    BenchCluster cluster(kFullNodes);
    FillEveryGpu(cluster);
    SubmitGang(cluster, pods, Asking(512 / pods, 4000), 0);
    const auto start = std::chrono::steady_clock::now();
    const std::vector<Decision> decisions = cluster.Settle();
    state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (std::ranges::count_if(decisions, [](const Decision& d) { return std::holds_alternative<Evict>(d); }) != 512) {
      state.SkipWithError("not exactly 512 pods were evicted");
    }
  }
}
BENCHMARK(VictimsFor512Gpus)
    ->ArgName("pods")
    ->Arg(64)
    ->Arg(512)
    ->UseManualTime()
    ->Iterations(5)
    ->Unit(benchmark::kMillisecond);

// A pod with no GPU comes or goes every millisecond, so the time includes keeping every reason current. The gangs are
// of 4 shapes and 4 sizes, in random queues.
void EventThatHelpsNobody(benchmark::State& state) {
  BenchCluster cluster(kFullNodes);
  FillEveryGpu(cluster);
  for (int i = 0; i < state.range(0); ++i) {
    SubmitGang(cluster, 2 + i / 4 % 4, Asking(1 << (i % 4), 4000), 1 + cluster.Draw(kBenchQueues - 1));
  }
  if (!cluster.Settle().empty()) state.SkipWithError("the gangs were meant to wait");
  const auto demands = Asking(0);
  std::optional<ObjectRef> present;
  while (state.KeepRunning()) {
    if (present) {
      cluster.End(*std::exchange(present, std::nullopt));
    } else {
      Pod pod = cluster.NewPod(demands);
      pod.scheduler_name = "default-scheduler";
      pod.node_name = BenchCluster::NodeName(static_cast<int>(cluster.Draw(kFullNodes)));
      present = pod.ref;
      cluster.engine.Set(std::move(pod));
    }
    cluster.now += Duration{1};
    cluster.Settle();
  }
}
BENCHMARK(EventThatHelpsNobody)
    ->ArgName("gangs")
    ->Arg(10)
    ->Arg(10'000)
    ->Iterations(200'000)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace muster
