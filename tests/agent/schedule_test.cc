#include "agent/burn_in/schedule.h"

#include <gtest/gtest.h>

#include "agent/inventory.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// An agent with one GPU, started from what an earlier one published.
struct StartingAgent {
  explicit StartingAgent(const std::string& command, const std::vector<GpuStatus>& published = {},
                         const HealthPolicy& policy = {.burn_in = true})
      : inventory(policy), schedule({"sh", "-c", command}, 30s, policy) {
    inventory.Restore(published);
  }

  // Returns the published cause.
  std::string Tick(Duration since_start, GpuUse use) {
    const Time now = Time(1000h) + since_start;
    inventory.Update(now, {.gpus = {{.sample = {.uuid = "a", .temperature = 35, .utilization = 0}}}});
    schedule.Tend(now, {{"a", use}}, inventory.monitor());
    return inventory.Statuses().at(0).gpu.cause;
  }
  std::string RunTest() {
    std::string cause;
    WaitUntil("the burn-in ends", [&] {
      cause = Tick(0s, GpuUse::kIdle);
      return !schedule.running();
    });
    return cause;
  }

  Inventory inventory;
  BurnInSchedule schedule;
};

constexpr char kEndlessTest[] = "exec sleep 600";

TEST(BurnInSchedule, HoldsAGpuUntilItsTestEnds) {
  for (const auto& [command, cause] : {std::pair("true", ""), {"false", "BurnInFailed"}, {"exit 125", ""}}) {
    StartingAgent agent(command);
    EXPECT_EQ(agent.Tick(0s, GpuUse::kUnsettled), "BurnInPending");
    EXPECT_EQ(agent.RunTest(), cause) << command;
  }
}

TEST(BurnInSchedule, HoldsNoGpuThatIsInUseOrCannotBeTested) {
  for (const GpuUse use : {GpuUse::kTaken, GpuUse::kWorking, GpuUse::kUntestable}) {
    EXPECT_EQ(StartingAgent(kEndlessTest).Tick(0s, use), "");
  }
}

TEST(BurnInSchedule, EveryHoldEnds) {
  const struct {
    const char* name;
    GpuUse first, then;
    Duration held, free;
  } cases[] = {
      {"it never falls idle", GpuUse::kUnsettled, GpuUse::kUnsettled, 150s, 151s},
      {"the test hangs", GpuUse::kIdle, GpuUse::kWorking, 60s, 61s},
      {"a pod takes it", GpuUse::kIdle, GpuUse::kTaken, 0s, 1s},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    StartingAgent agent(kEndlessTest);
    agent.Tick(0s, c.first);
    EXPECT_EQ(agent.Tick(c.held, c.first), "BurnInPending");
    EXPECT_EQ(agent.Tick(c.free, c.then), "");
  }
}

TEST(BurnInSchedule, AHoldEndsThoughTheAgentIsBlindOrKeepsRestarting) {
  StartingAgent first(kEndlessTest);
  first.Tick(0s, GpuUse::kIdle);
  const std::vector<GpuStatus> held = first.inventory.Statuses();
  EXPECT_EQ(StartingAgent(kEndlessTest, held).Tick(1min, GpuUse::kIdle), "BurnInPending");
  EXPECT_EQ(StartingAgent(kEndlessTest, held).Tick(4min, GpuUse::kIdle), "");
  EXPECT_EQ(StartingAgent("", held, {}).inventory.Statuses().at(0).gpu.health, GpuHealth::kHealthy) << "no --burn-in";
  StartingAgent blind(kEndlessTest, held);
  blind.schedule.Tend(Time(1000h) + 3min, {}, blind.inventory.monitor());
  EXPECT_EQ(blind.inventory.Statuses().at(0).gpu.health, GpuHealth::kHealthy);
}

TEST(BurnInSchedule, APassHoldsGoodUntilTheNodeBootsAgain) {
  StartingAgent first("true");
  first.RunTest();
  const std::vector<GpuStatus> passed = first.inventory.Statuses();
  EXPECT_EQ(StartingAgent(kEndlessTest, passed).Tick(1h, GpuUse::kIdle), "");
  EXPECT_EQ(StartingAgent(kEndlessTest, passed, {.burn_in = true, .boot = "next"}).Tick(1h, GpuUse::kIdle),
            "BurnInPending");
}

}  // namespace
}  // namespace muster
