// How fast the engine places pods, and in how much memory.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <malloc.h>

#include <chrono>
#include <optional>
#include <utility>

#include "bench/engine_clusters.h"
#include "tests/engine/builders.h"

namespace muster {
namespace {

// What every pod of a workload has besides its requests. With claims, each share is a whole GPU.
enum class Extra : uint8_t { kNothing, kSharedVolume, kAntiAffinity, kClaim, kDeclaredTime };

// Jobs come and go on a cluster that stays 90% full: shares, whole GPUs, pods with no GPU, and gangs, in 30 shapes.
class MixedWorkload {
 public:
  // Reservations keep some nodes idle, so with a number of them, 0 included, the cluster stays 80% full.
  MixedWorkload(int nodes, Extra extra, std::optional<int> reservations)
      : cluster_(nodes, extra == Extra::kClaim ? BenchCluster::Route::kDra : BenchCluster::Route::kDirect),
        extra_(extra),
        target_milli_(int64_t{nodes} * BenchCluster::kGpusPerNode * (reservations ? 800 : 900)) {
    if (extra == Extra::kSharedVolume) {
      const AccessModes access{.read_write_many = true};
      cluster_.engine.Set(
          Volume{.ref = {.name = "data"}, .access = access, .csi_driver = "files.example.com", .handle = "data"});
      cluster_.engine.Set(VolumeClaim{
          .ref = {.ns = "ml", .name = "data"}, .volume_name = "data", .bind_completed = true, .access = access});
    }
    for (int i = 0; i < reservations.value_or(0); ++i) Reserve(i);
    cluster_.Settle();
    const struct {
      int weight, pods, gpus, milli;
    } kinds[] = {{12, 1, 0, 0},   {10, 1, 1, 250}, {15, 1, 1, 500}, {5, 1, 1, 750},  {38, 1, 1, 1000},
                 {8, 1, 2, 1000}, {4, 1, 4, 1000}, {2, 1, 8, 1000}, {4, 4, 1, 1000}, {2, 2, 8, 1000}};
    for (const auto& kind : kinds) {
      for (int64_t cores : {2, 6, 10}) {
        const int milli = kind.gpus * (extra == Extra::kClaim ? kWholeGpu : kind.milli);
        const GpuRequest direct{.count = kind.gpus, .milli = kind.gpus > 0 ? kind.milli : kWholeGpu};
        const auto demands = Asking(0, cores * std::max(milli, 500), extra == Extra::kClaim ? GpuRequest{} : direct);
        mix_.insert(mix_.end(), kind.weight, {demands, kind.pods, milli});
      }
    }
    while (used_milli_ < target_milli_) Start();
  }

  // Returns the pods placed.
  int64_t Step() {
    while (used_milli_ >= target_milli_) {
      std::swap(running_[cluster_.Draw(running_.size())], running_.back());
      End(running_.back());
      used_milli_ -= running_.back().milli;
      running_.pop_back();
    }
    const auto began = std::chrono::steady_clock::now();
    const int64_t placed = Start();
    placing_ += std::chrono::steady_clock::now() - began;
    return placed;
  }

  // From the making of each job's pods until their binds are answered.
  double seconds_placing() const { return placing_.count(); }

 private:
  struct JobKind {
    std::shared_ptr<const Demands> demands;
    int pods = 0;
    int milli = 0;
  };
  struct Job {
    uint64_t first_pod = 0;
    int pods = 0;
    int milli = 0;
  };

  // One to eight whole nodes for one to twelve hours, at some time in the coming month. Half are lent until then.
  void Reserve(int index) {
    const Time start = cluster_.now + std::chrono::hours(1 + cluster_.Draw(size_t{30} * 24));
    const std::string name = fmt::format("booking-{}", index);
    const GpuRequest node{.count = BenchCluster::kGpusPerNode};
    cluster_.engine.Set(Reservation{.ref = {"muster.dev/Reservation", "ml", name},
                                    .created = cluster_.now,
                                    .shapes = {{static_cast<int>(1 + cluster_.Draw(8)), Asking(0, 8000, node)}},
                                    .owners = {{{.key = "for", .values = {name}}}},
                                    .start = start,
                                    .expiry = start + std::chrono::hours(1 + cluster_.Draw(12)),
                                    .preempt = index % 2 == 0});
  }

  void End(const Job& job) {
    for (int i = 0; i < job.pods; ++i) cluster_.End(BenchCluster::PodRef(job.first_pod + i));
  }

  int64_t Start() {
    const JobKind& kind = mix_[cluster_.Draw(mix_.size())];
    const Job job{cluster_.next_pod(), kind.pods, kind.milli * kind.pods};
    std::shared_ptr<const Membership> gang;
    for (int i = 0; i < kind.pods; ++i) {
      Pod pod = cluster_.NewPod(kind.demands);
      if (kind.pods > 1 && !gang) gang = InGang(pod.ref.name, kind.pods);
      pod.membership = gang;
      if (extra_ == Extra::kSharedVolume) pod.relations = with_volume_;
      if (extra_ == Extra::kDeclaredTime) pod.wishes = for_two_hours_;
      if (extra_ == Extra::kAntiAffinity) KeepApart(pod, fmt::to_string(job.first_pod));
      if (extra_ == Extra::kClaim && kind.milli > 0)
        cluster_.GiveClaim(pod, BenchCluster::ClaimOfGpus(kind.milli / kWholeGpu));
      cluster_.engine.Set(std::move(pod));
    }
    cluster_.now += Duration{1};
    if (cluster_.Settle().empty()) {
      End(job);
      return 0;
    }
    used_milli_ += job.milli;
    running_.push_back(job);
    return kind.pods;
  }

  BenchCluster cluster_;
  Extra extra_;
  std::shared_ptr<const Relations> with_volume_ =
      std::make_shared<const Relations>(Relations{.volume_claims = {{"data"}}});
  std::shared_ptr<const Wishes> for_two_hours_ =
      std::make_shared<const Wishes>(Wishes{.max_runtime = std::chrono::hours(2)});
  int64_t target_milli_;
  int64_t used_milli_ = 0;
  std::vector<JobKind> mix_;
  std::vector<Job> running_;
  std::chrono::duration<double> placing_{0};
};

// `lives` also counts the time that it takes to remove the pods again.
void MixedPlacements(benchmark::State& state, Extra extra, std::optional<int> reservations) {
  MixedWorkload workload(static_cast<int>(state.range(0)), extra, reservations);
  int64_t placed = 0;
  while (state.KeepRunning()) placed += workload.Step();
  state.counters["placements/s"] = static_cast<double>(placed) / workload.seconds_placing();
  state.counters["lives"] = benchmark::Counter(static_cast<double>(placed), benchmark::Counter::kIsRate);
}
void On5000Nodes(benchmark::internal::Benchmark* run) {
  run->ArgName("nodes")->Arg(5000)->Iterations(200'000)->Unit(benchmark::kMicrosecond);
}
BENCHMARK_CAPTURE(MixedPlacements, plain, Extra::kNothing, std::nullopt)->Apply(On5000Nodes)->Arg(50'000);
BENCHMARK_CAPTURE(MixedPlacements, undeclared, Extra::kNothing, 0)->Apply(On5000Nodes);
BENCHMARK_CAPTURE(MixedPlacements, undeclared_reserved, Extra::kNothing, 1000)->Apply(On5000Nodes);
BENCHMARK_CAPTURE(MixedPlacements, declared, Extra::kDeclaredTime, 0)->Apply(On5000Nodes);
BENCHMARK_CAPTURE(MixedPlacements, declared_reserved, Extra::kDeclaredTime, 1000)->Apply(On5000Nodes);
BENCHMARK_CAPTURE(MixedPlacements, volume, Extra::kSharedVolume, std::nullopt)->Apply(On5000Nodes);
BENCHMARK_CAPTURE(MixedPlacements, anti_affinity, Extra::kAntiAffinity, std::nullopt)->Apply(On5000Nodes);
BENCHMARK_CAPTURE(MixedPlacements, claim, Extra::kClaim, std::nullopt)->Apply(On5000Nodes);

// On 5,000 nodes, a quarter of them partly used, within one block.
void GangOf4096GpusInOneBlock(benchmark::State& state) {
  BenchCluster cluster(5000);
  for (int i = 0; i < 5000; i += 4) {
    Pod pod = cluster.NewPod(Asking(1));
    pod.node_name = BenchCluster::NodeName(i);
    cluster.engine.Set(std::move(pod));
  }
  cluster.Settle();
  const int pods = static_cast<int>(state.range(0));
  const auto wishes =
      std::make_shared<const Wishes>(Wishes{.topology = {.required_level = std::string(BenchCluster::kBlockLabel)}});
  for (int64_t round = 0; state.KeepRunning(); ++round) {
    state.PauseTiming();
    // A shape never seen before, so that no ranking is ready for it.
    const auto demands = Asking(4096 / pods, 4000 + round);
    const auto gang = InGang(fmt::format("gang-{}", round), pods);
    for (int i = 0; i < pods; ++i) {
      Pod pod = cluster.NewPod(demands);
      pod.membership = gang;
      pod.wishes = wishes;
      cluster.engine.Set(std::move(pod));
    }
    state.ResumeTiming();
    const std::vector<Decision> binds = cluster.Settle();
    state.PauseTiming();
    if (std::ssize(binds) != pods) state.SkipWithError("the gang was not placed");
    for (const Decision& bind : binds) cluster.End(std::get<Bind>(bind).pod);
    cluster.Settle();
    state.ResumeTiming();
  }
}
BENCHMARK(GangOf4096GpusInOneBlock)
    ->ArgName("pods")
    ->Arg(512)
    ->Arg(4096)
    ->Iterations(20)
    ->Unit(benchmark::kMillisecond);

// 256 subgroups of 16 pods with one GPU, each within a rack, on 5,000 nodes.
void GangOf256Subgroups(benchmark::State& state) {
  constexpr int kPods = 4096;
  constexpr int kSubgroups = 256;
  while (state.KeepRunning()) {
    BenchCluster cluster(5000);
    const ObjectRef ref{"scheduling.volcano.sh/PodGroup", "ml", "sliced"};
    const SubgroupPolicy slices{.name = "slice",
                                .match_label_keys = {"slice"},
                                .size = kPods / kSubgroups,
                                .min_subgroups = kSubgroups,
                                .topology = {.required_level = std::string(kRackLabel)}};
    cluster.engine.Set(Group{.ref = ref, .min_members = kPods, .subgroups = {slices}});
    cluster.Settle();
    const auto demands = Asking(1);
    const auto gang = std::make_shared<const Membership>(Membership{.group = ref});
    for (int i = 0; i < kPods; ++i) {
      Pod pod = cluster.NewPod(demands);
      pod.membership = gang;
      pod.labels = {{"slice", fmt::to_string(i % kSubgroups)}};
      cluster.engine.Set(std::move(pod));
    }
    const auto began = std::chrono::steady_clock::now();
    if (cluster.Settle().size() != kPods) state.SkipWithError("the gang was not placed");
    state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
}
BENCHMARK(GangOf256Subgroups)->UseManualTime()->Iterations(5)->Unit(benchmark::kMillisecond);

// 150,000 running pods with eight labels each: 20 a node of other schedulers', and 10 of Muster's in gangs of 5.
// Then every pod is replaced, twice.
void HeapWith150000Pods(benchmark::State& state) {
  const auto heap_mib = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd) / (1 << 20); };
  constexpr int kPods = 150'000;
  while (state.KeepRunning()) {
    const double before = heap_mib();
    BenchCluster cluster(5000);
    for (int round = 0; round < 3; ++round) {
      for (int i = 0; i < kPods; ++i) {
        const bool ours = i % 30 >= 20;
        const std::string job = fmt::format("language-model-{}-{}", round, i / 5);
        Pod pod = cluster.NewPod(Asking(ours && i % 5 != 0 ? 1 : 0, 100 + 10 * (i / 5 % 200)));
        pod.ref.name = fmt::format("language-model-worker-{}", i);
        pod.labels = {{"app.kubernetes.io/name", job},
                      {"app.kubernetes.io/component", "worker"},
                      {"app.kubernetes.io/version", "1.4.2"},
                      {"controller-revision-hash", "5d8f7c9b64"},
                      {"training.kubeflow.org/job-name", job},
                      {"training.kubeflow.org/replica-type", "worker"},
                      {"team", "research"},
                      {"environment", "production"}};
        pod.controller_uid = pod.ref.uid;
        pod.scheduler_name = ours ? "muster" : "default-scheduler";
        if (ours) pod.membership = InGang(job, 5);
        pod.node_name = BenchCluster::NodeName(i / 30);
        pod.phase = PodPhase::kRunning;
        cluster.engine.Set(std::move(pod));
        if (i % 1000 == 999) cluster.Settle();
      }
      state.counters[fmt::format("MiB_round{}", round)] = heap_mib() - before;
    }
  }
}
BENCHMARK(HeapWith150000Pods)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace muster
