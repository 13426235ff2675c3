// The design's invariants, on random clusters and workloads. MUSTER_SEEDS sets how many, and MUSTER_FIRST_SEED which.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "tests/engine/builders.h"
#include "tests/engine/properties/unruly_cluster.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

class RandomWorkload {
 public:
  explicit RandomWorkload(UnrulyCluster& cluster) : cluster_(cluster), nodes_(3 + cluster.Draw(4)) {
    for (int i = 0; i < nodes_; ++i) {
      Node node = GpuMachine(fmt::format("n{}", i), cluster_.Chance(75) ? 8 : 4, fmt::format("r{}", i % 2));
      if (i == 2) cluster_.Apply(ServeDirectly(node));
      cluster_.Apply(std::move(node));
    }
    if (cluster_.Chance(70)) AddQueues();
  }

  void Happen() {
    const int what = cluster_.Draw(100);
    if (what < 40) return Submit();
    if (what < 60) return EndGang();
    if (what < 68) return ReplacePod();
    if (what < 73) return ToggleCordon();
    if (what < 75) return Reserve();
    if (what < 79) return cluster_.Restart();
    cluster_.Pass(what < 95 ? 1s * cluster_.Draw(20) : 1min * cluster_.Draw(15));
  }

 private:
  void AddQueues() {
    Queue parent = QueueNamed("parent");
    parent.limit = {{kGpu, 12 + cluster_.Draw(20)}};
    cluster_.Apply(parent);
    for (const char* name : {"a", "b", "c"}) {
      Queue queue = QueueNamed(queues_.emplace_back(name));
      queue.parent = cluster_.Chance(50) ? "parent" : "";
      queue.weight = 1 + cluster_.Draw(3);
      if (cluster_.Chance(70)) queue.guarantee = {{kGpu, 2 + cluster_.Draw(6)}};
      if (cluster_.Chance(15)) queue.reserved = queue.guarantee;
      if (cluster_.Chance(30)) queue.limit = {{kGpu, 8 + cluster_.Draw(8)}};
      cluster_.Apply(queue);
    }
  }

  std::shared_ptr<const Demands> RandomDemands() {
    const int64_t millicores = cluster_.Chance(85) ? 2000 : 40'000;
    if (cluster_.Chance(15))
      return Asking(0, millicores, {.count = 1 + cluster_.Draw(2), .milli = 250 * (1 + cluster_.Draw(4))});
    constexpr int kGpus[] = {0, 1, 1, 2, 3, 4, 8};
    Demands demands = *Asking(kGpus[cluster_.Draw(7)], millicores);
    if (cluster_.Chance(10)) demands.node_selector = {{{std::string(kRackLabel), Requirement::Op::kIn, {"r0"}}}};
    return std::make_shared<const Demands>(std::move(demands));
  }

  void Submit() {
    const std::string gang = fmt::format("g{}", gangs_++);
    const int size = cluster_.Chance(40) ? 1 : 2 + cluster_.Draw(3);
    Wishes wishes{.queue = queues_[cluster_.Draw(static_cast<int>(queues_.size()))]};
    if (cluster_.Chance(15)) wishes.topology.required_level = kRackLabel;
    if (cluster_.Chance(30)) wishes.max_runtime = 1min * (1 + cluster_.Draw(30));
    if (cluster_.Chance(10)) wishes.preemptible = false;
    Pod pod = WaitingPod("", RandomDemands());
    pod.labels = {{"gang", gang}, {"team", cluster_.Chance(20) ? "x" : "y"}};
    pod.wishes = std::make_shared<const Wishes>(std::move(wishes));
    pod.priority = cluster_.Chance(50) ? 0 : cluster_.Draw(3) * 10;
    if (size > 1) pod.membership = InGang(gang, cluster_.Chance(75) ? size : 1 + cluster_.Draw(size));
    if (cluster_.Chance(3)) pod.problem = "a constraint that is not understood";
    if (cluster_.Chance(12)) {
      const PodAffinityTerm apart{.selector = LabelSelector{{{"gang", Requirement::Op::kIn, {gang}}}},
                                  .namespaces = {"ml"},
                                  .topology_key = std::string(kHostLabel)};
      pod.relations = std::make_shared<const Relations>(Relations{.anti_affinity = {apart}});
    }
    for (int i = 0; i < size; ++i) {
      pod.ref.name = fmt::format("{}-{}", gang, i);
      if (cluster_.Chance(20)) pod.demands = RandomDemands();
      cluster_.Create(pod);
      if (cluster_.Chance(20)) cluster_.Stir();
    }
  }

  std::optional<Pod> AnyPod() {
    if (cluster_.pods().empty()) return std::nullopt;
    return std::next(cluster_.pods().begin(), cluster_.Draw(static_cast<int>(cluster_.pods().size())))->second;
  }

  void EndGang() {
    const std::optional<Pod> chosen = AnyPod();
    for (const auto& [name, pod] : std::map(cluster_.pods())) {
      if (pod.labels != chosen->labels) continue;
      if (pod.phase == PodPhase::kRunning && cluster_.Chance(30)) {
        cluster_.Change(name, [](Pod& running) { running.phase = PodPhase::kSucceeded; });
      } else {
        cluster_.Delete(name);
      }
    }
  }

  void ReplacePod() {
    if (const std::optional<Pod> pod = AnyPod(); pod && pod->phase == PodPhase::kRunning) {
      cluster_.Change(pod->ref.name, [](Pod& running) { running.terminating = true; });
    }
  }

  void ToggleCordon() {
    Node node = std::get<Node>(cluster_.objects().at(fmt::format("Node//n{}", cluster_.Draw(nodes_))));
    node.cordoned = !node.cordoned;
    cluster_.Apply(std::move(node));
  }

  void Reserve() {
    const std::string name = fmt::format("booking{}", gangs_++);
    cluster_.Apply(Reservation{.ref = {"muster.dev/Reservation", "ml", name, name},
                               .created = cluster_.now(),
                               .shapes = {{1 + cluster_.Draw(2), Asking(4, 8000)}},
                               .owners = {{{"team", Requirement::Op::kIn, {"x"}}}},
                               .start = cluster_.now() + 1min * cluster_.Draw(10),
                               .expiry = cluster_.now() + 1h});
  }

  UnrulyCluster& cluster_;
  int nodes_;
  int gangs_ = 0;
  std::vector<std::string> queues_ = {""};
};

uint64_t FromEnvironment(const char* name, uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value ? std::stoull(value) : otherwise;
}

Settings SettingsFor(uint64_t seed) {
  Settings settings;
  settings.holds.starvation_delay = seed % 2 == 0 ? std::nullopt : std::optional<Duration>(1min * (seed % 5));
  settings.holds.taint_nodes = seed % 3 == 0;
  settings.max_binds_in_flight = seed % 7 == 0 ? 2 : 256;
  return settings;
}

void Churn(UnrulyCluster& cluster) {
  RandomWorkload workload(cluster);
  for (int event = 0; event < 60 && !testing::Test::HasFailure(); ++event) {
    workload.Happen();
    cluster.Stir();
  }
}

// At rest, the engine that lived through it all has missed nothing that a new one would see.
void ExpectNothingOverlooked(const UnrulyCluster& cluster, bool holds_lapse) {
  for (const auto& [name, pod] : cluster.pods()) {
    EXPECT_TRUE(!pod.node_name.empty() || !pod.waiting_message.empty()) << name << " waits with no reason";
    EXPECT_TRUE(!pod.node_name.empty() || pod.nominated_node.empty()) << name << " is still nominated";
  }
  for (const auto& [key, object] : cluster.objects()) {
    EXPECT_FALSE(std::holds_alternative<Node>(object) && std::get<Node>(object).has_held_taint)
        << key << " is still held";
  }
  const std::vector<Decision> decisions = cluster.SecondOpinion();
  const auto is_hold = [](const Decision& decision) {
    const auto* waiting = std::get_if<ReportWaiting>(&decision);
    return waiting && waiting->message.find("held") != std::string::npos;
  };
  // A new engine gives holds that have run out another try, and its reasons say so.
  const bool same_reasons = !holds_lapse && std::ranges::none_of(decisions, is_hold);
  for (const Decision& decision : decisions) {
    if (const auto* bind = std::get_if<Bind>(&decision)) ADD_FAILURE() << bind->pod.name << " could have been bound";
    const auto* waiting = std::get_if<ReportWaiting>(&decision);
    if (waiting && same_reasons)
      EXPECT_EQ(cluster.pods().at(waiting->pod.name).waiting_message, waiting->message) << waiting->pod.name;
  }
}

void ExpectInvariants(uint64_t seed) {
  const Settings settings = SettingsFor(seed);
  UnrulyCluster cluster(seed, settings);
  Churn(cluster);
  EXPECT_TRUE(cluster.ComeToRest());
  if (!testing::Test::HasFailure()) ExpectNothingOverlooked(cluster, settings.holds.starvation_delay.has_value());
  ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << seed << ":\n" << cluster.history();
}

TEST(Invariants, HoldThroughLagFaultsAndRestartsAndTheClusterComesToRest) {
  const uint64_t first = FromEnvironment("MUSTER_FIRST_SEED", 1);
  for (uint64_t seed = first; seed < first + FromEnvironment("MUSTER_SEEDS", 120) && !HasFailure(); ++seed)
    ExpectInvariants(seed);
}

// These reach rare corners: preemptors beside reservations and backfilled quota, and unlike elastic members.
TEST(Invariants, HoldInRareCorners) {
  for (const uint64_t seed : {2032, 3663, 7210, 8089, 11333, 13046}) ASSERT_NO_FATAL_FAILURE(ExpectInvariants(seed));
}

TEST(Invariants, TheSameFactsGiveTheSameDecisions) {
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    UnrulyCluster once(seed, SettingsFor(seed));
    UnrulyCluster again(seed, SettingsFor(seed));
    Churn(once);
    Churn(again);
    EXPECT_EQ(once.history(), again.history()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace muster
