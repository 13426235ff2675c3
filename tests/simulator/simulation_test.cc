#include "simulator/simulation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

namespace muster {
namespace {

using namespace std::chrono_literals;

Pod WholeNodePod(Simulation& simulation, const std::string& name) {
  return {.ref = {"Pod", "default", name, simulation.NewUid()},
          .created = simulation.now(),
          .scheduler_name = "muster",
          .demands = std::make_shared<const Demands>(Demands{.requests = {{kGpu, 8}, {kPods, 1}}})};
}

TEST(Simulation, ReplaysModelObjectsOnAClockThatJumps) {
  std::vector<Duration> starts;
  const auto run_for_a_day = [&](Simulation& simulation, const Bind& bind) {
    starts.push_back(simulation.now().time_since_epoch());
    simulation.At(simulation.now() + 24h, [&simulation, pod = bind.pod] { simulation.Remove(pod); });
  };
  Simulation simulation({.on_decision = [&](const Decision& decision) {
    if (const auto* bind = std::get_if<Bind>(&decision)) run_for_a_day(simulation, *bind);
  }});
  simulation.Set(Node{.ref = {.kind = "Node", .name = "n1"}, .allocatable = {{kGpu, 8}, {kPods, 110}}});
  for (const char* name : {"a", "b", "c"}) simulation.Set(WholeNodePod(simulation, name));
  simulation.RunUntil(kNever);
  EXPECT_THAT(starts, testing::ElementsAre(0h, 24h, 48h));
  EXPECT_TRUE(simulation.pods().empty());
}

TEST(Simulation, ADeletedPodStaysForItsGracePeriod) {
  Simulation simulation({});
  Pod pod = WholeNodePod(simulation, "a");
  pod.node_name = "n1";
  simulation.Set(pod);
  simulation.DeletePod("default/a");
  simulation.RunUntil(Time{29s});
  EXPECT_TRUE(simulation.pods().at("default/a").terminating);
  simulation.RunUntil(Time{30s});
  EXPECT_TRUE(simulation.pods().empty());
}

TEST(Budgets, AllowWhatTheControllerWould) {
  PodsByPath pods;
  for (const char* name : {"a", "b", "c", "d", "unready"}) {
    pods[std::string("ns/") + name] = {.ref = {.ns = "ns", .name = name}, .ready = name[0] != 'u'};
  }
  pods["other/a"] = {.ref = {.ns = "other", .name = "a"}, .ready = true};
  const DisruptionBudget budget{.ref = {.ns = "ns"}, .selector = LabelSelector{}};
  EXPECT_EQ(DisruptionsAllowed(budget, {.amount = 1}, pods), 3);
  EXPECT_EQ(DisruptionsAllowed(budget, {.amount = 9}, pods), 0);
  EXPECT_EQ(DisruptionsAllowed(budget, {.amount = 50, .percent = true}, pods), 1);
  EXPECT_EQ(DisruptionsAllowed(budget, {.amount = 1, .bounds_unavailable = true}, pods), 0);
  EXPECT_EQ(DisruptionsAllowed(budget, {.amount = 50, .percent = true, .bounds_unavailable = true}, pods), 2);
}

}  // namespace
}  // namespace muster
