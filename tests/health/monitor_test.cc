#include "health/monitor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

namespace muster {
namespace {

using namespace std::chrono_literals;
using enum GpuHealth;
using testing::HasSubstr;
using Change = std::function<void(GpuSample&)>;

// GPUs `a` and `b` at full load, sampled every 5 s.
struct TwoGpus {
  explicit TwoGpus(const HealthPolicy& policy = {}) : monitor(policy) {}

  static GpuSample Sound(const char* uuid) {
    return {.uuid = uuid,
            .model = "GTX 1080 Ti",
            .temperature = 61,
            .headroom = 32,
            .utilization = 99,
            .power = 240,
            .clock = 1800,
            .clock_events = 0,
            .pcie_width = 16,
            .nvlinks = 6,
            .uncorrectable_errors = 0};
  }
  // Returns the health of `a`, the one that is changed.
  GpuHealth Run(Duration length, const Change& change = {}) {
    for (const Time end = now + length; now < end;) {
      std::vector<GpuSample> samples = {Sound("a"), Sound("b")};
      if (change) change(samples[0]);
      monitor.Observe(now += 5s, samples);
    }
    return a().health;
  }
  const HealthRecord& a() const { return monitor.record("a"); }

  HealthMonitor monitor;
  Time now{1000h};
};

void Throttle(GpuSample& gpu) { gpu.clock_events = clock_event::kSoftwareThermal; }
Change Events(uint64_t bits) {
  return [=](GpuSample& gpu) { gpu.clock_events = bits; };
}
Change Xid(int code) {
  return [=](GpuSample& gpu) { gpu.xids = {code}; };
}

TEST(Health, JudgesEachKindOfEvidence) {
  const struct {
    const char* name;
    Duration length;
    Change change;
    GpuHealth health;
    const char* evidence = "";
  } cases[] = {
      {"one throttled sample", 5s, Throttle, kHealthy},
      {"part of the window", 1min, Throttle, kSuspect, "software thermal slowdown"},
      {"most of the window", 90s, Throttle, kQuarantined, "software thermal slowdown for 62% of the last 2m"},
      {"the power brake", 2min, Events(0x88), kQuarantined, "the power brake"},
      {"hardware slowdown", 2min, Events(0x8), kQuarantined, "hardware slowdown"},
      {"the ordinary power cap", 10min, [](auto& g) { g.clock_events = 0x4, g.clock = 1200; }, kHealthy},
      {"an idle GPU's low clock", 10min, [](auto& g) { g.clock_events = 0x1, g.clock = 139, g.utilization = 0; },
       kHealthy},
      {"no readings", 10min, [](auto& g) { g = {.uuid = "a"}; }, kHealthy},
      {"a hardware XID", 5s, Xid(79), kQuarantined, "XID 79: the GPU fell off the bus"},
      {"an application's XID", 5s, Xid(31), kHealthy},
      {"a context switch that timed out", 5s, Xid(109), kHealthy},
      {"a link that software took down", 5s, Xid(155), kQuarantined, "XID 155"},
      {"an NVLink code that is always fatal", 5s, Xid(150), kQuarantined, "XID 150"},
      {"one that never is", 5s, Xid(147), kHealthy},
      {"one with a fatal subcode", 5s, [](auto& g) { g.fatal_xids = {149}; }, kQuarantined, "XID 149: NVLink error"},
      {"one that needs no reset", 5s, [](auto& g) { g.xids = {145}, g.needs_reset = false; }, kHealthy},
      {"one that does", 5s, [](auto& g) { g.xids = {145}, g.needs_reset = true; }, kQuarantined, "reset"},
      {"one that may", 5s, [](auto& g) { g.last_xid = 145, g.needs_reset.reset(); }, kSuspect, "whether it is fatal"},
      {"that one, long ago", 11min, [](auto& g) { g.last_xid = 145, g.needs_reset.reset(); }, kHealthy},
      {"its vendor's word", 5s, [](auto& g) { g.reported_unhealthy = true; }, kQuarantined, "vendor"},
      {"a contained error", 5s, Xid(94), kHealthy},
      {"uncorrectable ECC", 5s, [](auto& g) { g.uncorrectable_errors = 2; }, kQuarantined, "ECC errors: 2"},
      {"a failed remap", 5s, [](auto& g) { g.remap_failed = true; }, kQuarantined, "remapped"},
      {"a reset is due", 5s, [](auto& g) { g.needs_reset = true; }, kQuarantined, "reset"},
      {"lost", 5s, [](auto& g) { g.lost = true, g.nvlinks = 0; }, kQuarantined, "lost"},
      {"one narrow reading", 5s, [](auto& g) { g.pcie_width = 8; }, kHealthy},
      {"a narrowed link", 10s, [](auto& g) { g.pcie_width = 8; }, kQuarantined, "from x16 to x8"},
      {"narrow to save power", 1min, [](auto& g) { g.pcie_width = 4, g.dozing = true; }, kHealthy},
      {"NVLinks down", 10s, [](auto& g) { g.nvlinks = 4; }, kQuarantined, "from 6 to 4"},
      {"close to the limit", 3min, [](auto& g) { g.headroom = 3; }, kSuspect, "within 3 C"},
      {"far hotter", 2min, [](auto& g) { g.temperature = 84; }, kSuspect, "like load are at 61 C"},
      {"hotter for drawing more", 5min, [](auto& g) { g.temperature = 84, g.power = 330; }, kHealthy},
      {"hotter than another model", 5min, [](auto& g) { g.temperature = 84, g.model = "K80"; }, kHealthy},
      {"far slower", 2min, [](auto& g) { g.clock = 900; }, kSuspect, "like load are at 1800 MHz"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    TwoGpus node;
    node.Run(5min);
    EXPECT_EQ(node.Run(c.length, c.change), c.health);
    EXPECT_THAT(node.a().finding.evidence, HasSubstr(c.evidence));
    EXPECT_EQ(node.monitor.record("b").health, kHealthy);
  }
}

TEST(Health, ASlotThatWasAlwaysNarrowIsSound) {
  EXPECT_EQ(TwoGpus().Run(1min, [](auto& g) { g.pcie_width = 8; }), kHealthy);
}

TEST(Health, WarnsOfARiseThatWillNotLevelOff) {
  TwoGpus warming, failing;
  double time = 0;
  auto level_off = [&](GpuSample& g) { g.headroom = 6 + 50 * std::exp(-(time += 5) / 90); };
  EXPECT_EQ(warming.Run(9min, level_off), kHealthy);
  double headroom = 22;
  EXPECT_EQ(failing.Run(6min, [&](GpuSample& g) { g.headroom = headroom -= 0.15; }), kSuspect);
  EXPECT_THAT(failing.a().finding.evidence, HasSubstr("would get there in about"));
  EXPECT_EQ(failing.Run(9min), kSuspect) << "it is chosen last just when it is free";
  EXPECT_EQ(failing.Run(4min), kHealthy);
}

TEST(Health, AThrottledFirstSampleIsOnlyADoubt) {
  TwoGpus node;
  EXPECT_EQ(node.Run(5s, Throttle), kSuspect);
  EXPECT_EQ(node.Run(5s), kHealthy);
}

TEST(Health, GapsCountNeitherAsThrottledNorAsClean) {
  TwoGpus node;
  for (int i = 0; i < 20; ++i, node.now += 90s) EXPECT_NE(node.Run(5s, Throttle), kQuarantined);
  ASSERT_EQ(node.Run(2min, Throttle), kQuarantined);
  node.now += 5h;
  EXPECT_EQ(node.Run(1min), kQuarantined);
  EXPECT_EQ(node.Run(15min, [](auto& g) { g.clock_events.reset(); }), kQuarantined);
}

TEST(Health, EachRelapseDoublesTheWaitEvenAcrossARestart) {
  TwoGpus node;
  for (Duration wait : {10min, 20min, 40min}) {
    ASSERT_EQ(node.Run(5s, Xid(119)), kQuarantined);
    const HealthRecord saved = node.a();
    node.monitor = HealthMonitor({});
    node.monitor.Restore("a", saved);
    EXPECT_EQ(node.Run(wait - 10s), kQuarantined);
    EXPECT_EQ(node.a(), saved);
    EXPECT_EQ(node.Run(20s), kHealthy);
  }
  node.now += 25h;
  node.Run(5s);
  EXPECT_EQ(node.a().quarantines, 0);
}

TEST(Health, ARepeatedLastXidCountsOnce) {
  TwoGpus node;
  auto sticky = [](GpuSample& g) { g.last_xid = 119; };
  node.Run(5s);
  EXPECT_EQ(node.Run(5s, sticky), kQuarantined);
  EXPECT_EQ(node.Run(11min, sticky), kHealthy);
}

TEST(Health, AnXidOfUnknownAgeQuarantinesOnlyAGpuThatDoesNoWork) {
  auto working = [](GpuSample& g) { g.last_xid = 79; };
  auto idle = [](GpuSample& g) { g.last_xid = 79, g.utilization = 0; };
  TwoGpus pausing, dead;
  EXPECT_EQ(pausing.Run(1min, idle), kSuspect);
  EXPECT_EQ(pausing.Run(5s, working), kSuspect);
  EXPECT_EQ(pausing.Run(11min, idle), kHealthy);
  EXPECT_EQ(dead.Run(3min, idle), kQuarantined);
  EXPECT_EQ(TwoGpus({.single_sample = true}).Run(5s, working), kSuspect);
  EXPECT_EQ(TwoGpus({.single_sample = true}).Run(5s, idle), kQuarantined);
}

TEST(Health, ANarrowedLinkMustBeSeenWholeAgain) {
  auto dozing = [](GpuSample& g) { g.pcie_width = 4, g.dozing = true; };
  for (bool burn_in : {false, true}) {
    TwoGpus node({.burn_in = burn_in});
    auto rest = [&] {
      node.Run(11min, dozing);
      if (burn_in) node.monitor.FinishBurnIns(node.now, {{"a", {.started = node.now}}});
      return node.a().health;
    };
    node.Run(5s);
    ASSERT_EQ(node.Run(10s, [](auto& g) { g.pcie_width = 4; }), kQuarantined);
    EXPECT_EQ(rest(), kQuarantined);
    node.Run(5s);
    EXPECT_EQ(rest(), kHealthy);
  }
}

TEST(Health, AFlagThatCanNoLongerBeReadClearsNothing) {
  for (auto flag : {&GpuSample::remap_failed, &GpuSample::needs_reset}) {
    TwoGpus node;
    ASSERT_EQ(node.Run(5s, [&](auto& g) { g.*flag = true; }), kQuarantined);
    EXPECT_EQ(node.Run(11min), kQuarantined);
    EXPECT_EQ(node.Run(11min, [&](auto& g) { g.*flag = false; }), kHealthy);
  }
}

TEST(Health, ALostGpuDoesNotTakeItsNeighboursAlong) {
  TwoGpus node;
  node.Run(5s);
  GpuSample neighbour = TwoGpus::Sound("b");
  neighbour.nvlinks = 4;
  for (GpuHealth expected : {kHealthy, kQuarantined, kQuarantined}) {
    node.monitor.ObserveAbsent(node.now += 5s, "a");
    node.monitor.Observe(node.now, {&neighbour, 1});
    EXPECT_EQ(node.a().health, expected);
  }
  node.monitor.Forget("a");
  for (int i = 0; i < 3; ++i) node.monitor.Observe(node.now += 5s, {&neighbour, 1});
  EXPECT_EQ(node.monitor.record("b").health, kHealthy);
}

TEST(Health, AReleaseAcceptsWhatIsButNotWhatComes) {
  TwoGpus node;
  auto worn = [](GpuSample& g) { g.pcie_width = 8, g.uncorrectable_errors = 2; };
  node.Run(5s);
  ASSERT_EQ(node.Run(1min, worn), kQuarantined);
  node.monitor.Release(node.now, "a");
  EXPECT_EQ(node.Run(1min, worn), kHealthy);
  EXPECT_EQ(node.Run(5s, [](auto& g) { g.uncorrectable_errors = 3; }), kQuarantined);
}

TEST(Health, ReturnsOnlyThroughAGoodBurnIn) {
  using enum BurnInResult::Outcome;
  const struct {
    const char* name;
    BurnInResult result;
    Change during;
    GpuHealth health;
    const char* evidence = "";
  } cases[] = {
      {"passes", {.throughput = 95}, {}, kHealthy},
      {"fails", {.outcome = kFailed, .detail = "exit status 1"}, {}, kQuarantined, "burn-in: exit status 1"},
      {"slower than its like", {.throughput = 60}, {}, kQuarantined, "throughput 60"},
      {"throttles", {.throughput = 95}, Throttle, kQuarantined, "in 6 of 6 samples"},
      {"cannot run", {.outcome = kInconclusive}, {}, kQuarantined, "XID 119"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    TwoGpus node({.burn_in = true});
    node.Run(5s, Xid(119));
    EXPECT_FALSE(node.monitor.AwaitsBurnIn("a"));
    EXPECT_EQ(node.Run(11min), kQuarantined);
    ASSERT_TRUE(node.monitor.AwaitsBurnIn("a"));
    BurnInResult result = c.result;
    result.started = node.now;
    node.Run(30s, c.during);
    node.monitor.FinishBurnIns(node.now, {{"a", result}, {"b", {.throughput = 100, .started = result.started}}});
    EXPECT_EQ(node.a().health, c.health);
    EXPECT_THAT(node.a().finding.evidence, HasSubstr(c.evidence));
    EXPECT_FALSE(node.monitor.AwaitsBurnIn("a"));
    EXPECT_EQ(node.monitor.record("b").health, kHealthy);
  }
}

void AccuseA(TwoGpus& node, const std::string& job = "job") {
  node.monitor.Accuse(node.now, "a", job, {kSlowJobCause, "it slowed"});
}

TEST(Health, AJobsAccusationStandsUntilABurnInSettlesIt) {
  using enum BurnInResult::Outcome;
  const struct {
    const char* name;
    BurnInResult result;
    GpuHealth at_once, later;
    bool tested_again = false;
  } cases[] = {
      {"passes", {.throughput = 95}, kHealthy, kHealthy},
      {"fails", {.outcome = kFailed}, kQuarantined, kQuarantined},
      {"slower than its like", {.throughput = 60}, kQuarantined, kQuarantined},
      {"cannot run", {.outcome = kInconclusive}, kSuspect, kHealthy},
      {"a pod takes the GPU", {.outcome = kAbandoned}, kSuspect, kSuspect, true},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    TwoGpus node({.burn_in = true});
    node.Run(5s);
    AccuseA(node);
    const HealthRecord saved = node.a();
    node.monitor = HealthMonitor({.burn_in = true});
    node.monitor.Restore("a", saved);
    EXPECT_EQ(node.Run(1h), kSuspect);
    ASSERT_TRUE(node.monitor.AwaitsBurnIn("a"));
    node.monitor.FinishBurnIns(node.now, {{"a", c.result}, {"b", {.throughput = 100}}});
    EXPECT_EQ(node.a().health, c.at_once);
    EXPECT_EQ(node.monitor.AwaitsBurnIn("a"), c.tested_again);
    EXPECT_EQ(node.Run(11min), c.later);
  }
}

TEST(Health, AJobThatAccusedAGpuInVainIsNotHeardAgainForADay) {
  for (const bool burn_in : {false, true}) {
    TwoGpus node({.burn_in = burn_in});
    auto accuse_and_leave = [&](const std::string& job) {
      AccuseA(node, job);
      const GpuHealth accused = node.Run(9min);
      if (burn_in) node.monitor.FinishBurnIns(node.now, {{"a", {}}});
      EXPECT_EQ(node.Run(2min), kHealthy);
      return accused;
    };
    node.Run(5s);
    EXPECT_EQ(accuse_and_leave("job"), kSuspect);
    EXPECT_EQ(accuse_and_leave("another"), kSuspect);
    EXPECT_EQ(accuse_and_leave("job"), kHealthy);
    node.now += 25h;
    node.Run(5s);
    EXPECT_EQ(accuse_and_leave("job"), kSuspect);
  }
}

TEST(Health, AJobThatSpeedsUpAgainWithdrawsItsAccusation) {
  TwoGpus node({.burn_in = true});
  node.Run(5s);
  AccuseA(node);
  EXPECT_EQ(node.Run(11min, [&](GpuSample&) { node.monitor.Vouch("a"); }), kHealthy);
  AccuseA(node);
  EXPECT_EQ(node.a().health, kSuspect);
}

TEST(Health, AnAccusationLapsesOnAGpuThatCannotBeTested) {
  TwoGpus node({.burn_in = true});
  node.Run(5s);
  AccuseA(node);
  EXPECT_EQ(node.Run(11min, [](auto& g) { g.utilization.reset(); }), kHealthy);
}

TEST(Health, ABurnInLeavesWhatTheSensorsSuspect) {
  TwoGpus node({.burn_in = true});
  ASSERT_EQ(node.Run(5min, [](auto& g) { g.temperature = 84; }), kSuspect);
  AccuseA(node);
  node.monitor.HoldUntilTested(node.now, "a");
  EXPECT_EQ(node.monitor.Verdict("a").finding.cause, "BurnInPending");
  node.monitor.FinishBurnIns(node.now, {{"a", {}}});
  EXPECT_EQ(node.monitor.Verdict("a").finding.cause, "HotterThanPeers");
  EXPECT_FALSE(node.monitor.AwaitsBurnIn("a"));
}

}  // namespace
}  // namespace muster
