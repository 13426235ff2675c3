// How the engine's cost grows on jobs that are ordinary but not simple. Each case runs at its usual size and at ten
// times that, and fails if its outcome is wrong.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <ctime>
#include <functional>
#include <utility>

#include "bench/engine_clusters.h"
#include "simulator/traces/runs.h"
#include "tests/engine/builders.h"

namespace muster {
namespace {

using Route = BenchCluster::Route;
using Touch = std::function<void(Pod& pod, int index)>;

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }
double HeapMib() { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd) / (1 << 20); }

// A cluster with the steps that the cases are made of.
class Scene : public BenchCluster {
 public:
  using BenchCluster::BenchCluster;

  void AddPods(int count, int gpus, const Touch& touch = {}) {
    const auto demands = Asking(gpus);
    for (int i = 0; i < count; ++i) {
      Pod pod = NewPod(demands);
      if (touch) touch(pod, i);
      waiting += pod.node_name.empty() ? 1 : 0;
      engine.Set(std::move(pod));
    }
  }
  void AddGang(int size, int gpus, const Touch& touch) {
    const auto gang = InGang(fmt::format("gang-{}", next_pod()), size);
    AddPods(size, gpus, [&](Pod& pod, int index) {
      pod.membership = gang;
      touch(pod, index);
    });
  }
  // A pod of priority 0 on every GPU.
  void Fill(int nodes, const Touch& touch = {}) {
    AddPods(nodes * kGpusPerNode, 1, [&](Pod& pod, int index) {
      pod.node_name = NodeName(index / kGpusPerNode);
      if (touch) touch(pod, index);
    });
  }
  void FillWithClaims(int nodes, int gpus_each) {
    AddPods(nodes * kGpusPerNode / gpus_each, 0, [&](Pod& pod, int index) {
      const int node = index * gpus_each / kGpusPerNode;
      AllocationResult allocation;
      for (int i = 0; i < gpus_each; ++i)
        allocation.devices.push_back({"gpus", GpuId(node, (index * gpus_each + i) % kGpusPerNode)});
      ResourceClaim claim = ClaimOfGpus(gpus_each);
      claim.allocation = std::move(allocation);
      claim.finalized = true;
      claim.reserved_for = {pod.ref.uid};
      pod.node_name = NodeName(node);
      GiveClaim(pod, std::move(claim));
    });
  }

  int waiting = 0;
};

std::shared_ptr<const Demands> WithOwnMemory(int gpus, int index) {
  Demands demands = *Asking(gpus);
  demands.requests.Set(kMemory, (int64_t{1000} + index) << 20);
  return std::make_shared<const Demands>(std::move(demands));
}

void Urgent(Pod& pod, int /*index*/) { pod.priority = 10; }

struct GrowthCase {
  const char* name;
  int usual_nodes;
  Route route;
  bool all_placed;  // Otherwise none is.
  void (*build)(Scene& scene, int nodes);
};

void LocalVolumes(Scene& scene, int nodes) {
  const AccessModes access{.read_write_once = true};
  scene.engine.Set(StorageClass{
      .ref = {.name = "local"}, .provisioner = "kubernetes.io/no-provisioner", .waits_for_consumer = true});
  for (int i = 0; i < 4 * nodes; ++i) {
    const Requirement on_node{std::string(kHostLabel), Requirement::Op::kIn, {Scene::NodeName(i / 4)}};
    scene.engine.Set(Volume{.ref = {.name = fmt::format("disk-{}", i)},
                            .available = true,
                            .storage_class = "local",
                            .access = access,
                            .size = 1000,
                            .node_affinity = NodeSelector{{{.labels = {on_node}}}}});
  }
  for (int gang = 0; gang < nodes / 4; ++gang) {
    scene.AddGang(8, 1, [&](Pod& pod, int /*index*/) {
      scene.engine.Set(VolumeClaim{.ref = pod.ref, .storage_class = "local", .access = access, .size = 100});
      pod.relations = std::make_shared<const Relations>(Relations{.volume_claims = {{pod.ref.name}}});
    });
  }
}

void Elastic(Scene& scene, int nodes) {
  Queue queue = QueueNamed("limited");
  queue.limit = {{kGpu, nodes * Scene::kGpusPerNode}};
  scene.engine.Set(std::move(queue));
  const auto gang = InGang("elastic", 1);
  const auto wishes = std::make_shared<const Wishes>(Wishes{.queue = "limited"});
  scene.AddPods(nodes * Scene::kGpusPerNode, 1, [&](Pod& pod, int /*index*/) {
    pod.membership = gang;
    pod.wishes = wishes;
  });
}

// One protected pod on each node keeps out gangs of a hundred priorities.
void PreemptionFails(Scene& scene, int nodes) {
  const auto protection = std::make_shared<const Wishes>(Wishes{.preemptible = false});
  scene.Fill(nodes, [&](Pod& pod, int index) { pod.wishes = index % Scene::kGpusPerNode == 0 ? protection : nullptr; });
  for (int gang = 0; gang < nodes / 2; ++gang) {
    scene.AddGang(1 + gang % 4, 8, [&](Pod& pod, int /*index*/) {
      pod.priority = 1 + gang % 100;
      pod.demands = WithOwnMemory(8, gang % 50);
    });
  }
}

void CostlySelector(Scene& scene, int /*nodes*/) {
  std::string patterns;
  for (int i = 0; i < 300; ++i) patterns += fmt::format(R"(r'\pL{{100}}{}',)", i);
  ResourceClaim claim = Scene::ClaimOfGpus(1);
  claim.requests[0][0].selectors = {fmt::format("[{}].exists(p, 'x'.matches(p))", patterns)};
  scene.AddPods(1, 0, [&](Pod& pod, int /*index*/) { scene.GiveClaim(pod, claim); });
}

constexpr GrowthCase kGrowthCases[] = {
    {"plain", 200, Route::kPlugin, true, [](Scene& scene, int nodes) { scene.AddPods(4 * nodes, 1); }},
    {"shapes", 200, Route::kPlugin, true,
     [](Scene& scene, int nodes) {
       scene.AddPods(4 * nodes, 1, [](Pod& pod, int index) { pod.demands = WithOwnMemory(1, index); });
     }},
    {"unequal_gang", 500, Route::kPlugin, true,
     [](Scene& scene, int nodes) {
       scene.AddGang(2 * nodes, 4, [](Pod& pod, int index) { pod.demands = WithOwnMemory(4, index); });
     }},
    {"gang_apart", 1000, Route::kPlugin, true,
     [](Scene& scene, int nodes) {
       scene.AddGang(nodes, 4, [](Pod& pod, int /*index*/) { KeepApart(pod, "apart"); });
     }},
    {"elastic", 125, Route::kPlugin, true, Elastic},
    {"local_volumes", 200, Route::kPlugin, true, LocalVolumes},
    {"claims", 200, Route::kDra, true,
     [](Scene& scene, int nodes) {
       scene.AddPods(4 * nodes, 0, [&](Pod& pod, int /*index*/) { scene.GiveClaim(pod, Scene::ClaimOfPairs(1)); });
     }},
    {"pairs_never_match", 30, Route::kDraWithStrayNic, false,
     [](Scene& scene, int /*nodes*/) {
       scene.AddGang(8, 0, [&](Pod& pod, int /*index*/) { scene.GiveClaim(pod, Scene::ClaimOfPairs(8)); });
     }},
    {"claims_starve", 50, Route::kDra, false,
     [](Scene& scene, int nodes) {
       scene.FillWithClaims(nodes, 8);
       scene.AddGang(nodes * 2 / 3, 0, [&](Pod& pod, int /*index*/) {
         pod.created -= std::chrono::hours(5);
         scene.GiveClaim(pod, Scene::ClaimOfGpus(8));
       });
     }},
    {"claims_preempt", 50, Route::kDra, true,
     [](Scene& scene, int nodes) {
       scene.FillWithClaims(nodes, 1);
       scene.AddGang(nodes / 2, 0, [&](Pod& pod, int index) {
         Urgent(pod, index);
         scene.GiveClaim(pod, Scene::ClaimOfGpus(8));
       });
     }},
    {"ports_preempt", 50, Route::kPlugin, true,
     [](Scene& scene, int nodes) {
       scene.Fill(nodes);
       scene.AddGang(nodes / 2, 4, [](Pod& pod, int index) {
         Urgent(pod, index);
         pod.relations = std::make_shared<const Relations>(Relations{.host_ports = {{.port = 29'500}}});
       });
     }},
    {"big_preemptor", 200, Route::kPlugin, true,
     [](Scene& scene, int nodes) {
       scene.Fill(nodes);
       scene.AddGang(nodes / 2, 8, Urgent);
     }},
    {"many_preemptors", 100, Route::kPlugin, true,
     [](Scene& scene, int nodes) {
       scene.Fill(nodes);
       scene.AddPods(nodes, 1, Urgent);
     }},
    {"preemption_fails", 200, Route::kPlugin, false, PreemptionFails},
    {"costly_selector", 1, Route::kDra, false, CostlySelector},
};

struct Cost {
  double seconds = 0;
  double heap_mib = 0;
  double longest_decide = 0;  // After the first.
  bool right = false;
};

// Victims take a second to go, and the run lasts until every reason has been reported.
Cost RunCase(const GrowthCase& growth, int nodes) {
  const double heap_before = HeapMib();
  const double began = CpuSeconds();
  Cost cost;
  Scene scene(nodes, growth.route);
  growth.build(scene, nodes);
  scene.decide = [&, first = true]() mutable {
    const double before = CpuSeconds();
    std::vector<Decision> decisions = scene.engine.Decide(scene.now);
    if (!std::exchange(first, false)) cost.longest_decide = std::max(cost.longest_decide, CpuSeconds() - before);
    return decisions;
  };
  int placed = 0;
  for (int second = 0; second < 10; ++second, scene.now += std::chrono::seconds(1)) {
    for (const Decision& decision : scene.Settle()) {
      placed += std::holds_alternative<Bind>(decision) ? 1 : 0;
      if (const auto* evict = std::get_if<Evict>(&decision)) {
        scene.engine.EvictionEnded(evict->pod, EvictionOutcome::kAccepted);
        scene.End(evict->pod);
      }
    }
    cost.heap_mib = std::max(cost.heap_mib, HeapMib() - heap_before);
  }
  cost.seconds = CpuSeconds() - began;
  cost.right = placed == (growth.all_placed ? scene.waiting : 0);
  return cost;
}

void Growth(benchmark::State& state, const GrowthCase& growth) {
  while (state.KeepRunning()) {
    const Cost usual = RunCase(growth, growth.usual_nodes);
    const Cost large = RunCase(growth, 10 * growth.usual_nodes);
    if (!usual.right || !large.right) state.SkipWithError("the wrong number of pods was placed");
    state.SetIterationTime(large.seconds);
    state.counters["cpu_times"] = large.seconds / usual.seconds;
    state.counters["heap_times"] = large.heap_mib / usual.heap_mib;
    state.counters["longest_ms"] = 1000 * std::max(usual.longest_decide, large.longest_decide);
  }
}

// For a day, jobs of up to 64 GPUs and four hours ask for one and a half times what the cluster can do.
Trace OverloadedTrace(int nodes) {
  Trace trace;
  for (int i = 0; i < nodes; ++i) trace.nodes.push_back({.name = Scene::NodeName(i), .gpus = Scene::kGpusPerNode});
  constexpr int kSizes[] = {1, 1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 32, 64};
  std::mt19937_64 random(1);
  for (Duration now{0}; now < std::chrono::hours(24);) {
    const int gpus = kSizes[random() % std::size(kSizes)];
    const Duration duration = std::chrono::minutes(10 + random() % 230);
    trace.jobs.push_back({.name = fmt::format("job-{}", trace.jobs.size()),
                          .pods = std::max(gpus / Scene::kGpusPerNode, 1),
                          .gpus = {.count = std::min(gpus, Scene::kGpusPerNode)},
                          .submitted = now,
                          .duration = duration,
                          .declared = 2 * duration});
    now += duration * gpus / (nodes * Scene::kGpusPerNode * 3 / 2);
  }
  return trace;
}

void OverloadedReplay(benchmark::State& state) {
  const auto seconds = [](int nodes) {
    const double began = CpuSeconds();
    Replay(OverloadedTrace(nodes), TracePolicies()[0], Settings{}, {}, [](double /*done*/) {});
    return CpuSeconds() - began;
  };
  while (state.KeepRunning()) {
    const double usual = seconds(100);
    const double large = seconds(1000);
    state.SetIterationTime(large);
    state.counters["cpu_times"] = large / usual;
  }
}

void OnceTimedByItself(benchmark::internal::Benchmark* run) {
  run->UseManualTime()->Iterations(1)->Unit(benchmark::kMillisecond);
}

BENCHMARK(OverloadedReplay)->Apply(OnceTimedByItself);
[[maybe_unused]] const bool kRegistered = [] {
  for (const GrowthCase& growth : kGrowthCases)
    benchmark::RegisterBenchmark(fmt::format("Growth/{}", growth.name).c_str(), Growth, growth)
        ->Apply(OnceTimedByItself);
  return true;
}();

}  // namespace
}  // namespace muster
