#include "objects/config.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "formats/document.h"

namespace muster {
namespace {

using std::chrono::minutes;

TEST(Config, AnEmptyFileKeepsTheDefaults) {
  EXPECT_EQ(ParseSettings("# nothing\n", "c.yaml").gang_timeout, Settings{}.gang_timeout);
}

TEST(Config, ReadsEveryKey) {
  const Settings settings = ParseSettings(R"(
apiVersion: muster.dev/v1
kind: Config
schedulerNames: [muster, volcano]
nodePool: {pool: gpu}
topologyLevels: [rack, zone]
gangTimeout: 1m
holds: {starvationDelay: never, starvationTimeout: 2m, starvationPercent: 50, lateMembersTimeout: 3m, taintNodes: true}
preemption: {mode: off, minRuntime: 4m}
usageHalfLife: 5m
maxBindsInFlight: 6
)",
                                          "c.yaml");
  EXPECT_THAT(settings.scheduler_names, testing::ElementsAre("muster", "volcano"));
  EXPECT_TRUE(settings.node_pool.Matches({{"pool", "gpu"}}));
  EXPECT_FALSE(settings.node_pool.Matches({}));
  EXPECT_THAT(settings.topology_levels, testing::ElementsAre("rack", "zone"));
  EXPECT_EQ(settings.gang_timeout, minutes(1));
  EXPECT_EQ(settings.holds.starvation_delay, std::nullopt);
  EXPECT_EQ(settings.holds.starvation_timeout, minutes(2));
  EXPECT_EQ(settings.holds.starvation_percent, 50);
  EXPECT_EQ(settings.holds.late_members_timeout, minutes(3));
  EXPECT_TRUE(settings.holds.taint_nodes);
  EXPECT_EQ(settings.preemption.mode, Settings::Preemption::Mode::kOff);
  EXPECT_EQ(settings.preemption.min_runtime, minutes(4));
  EXPECT_EQ(settings.usage_half_life, minutes(5));
  EXPECT_EQ(settings.max_binds_in_flight, 6);
}

TEST(Config, FaultsNameTheirLineAndCause) {
  const struct {
    const char* text;
    const char* place;
    const char* cause;
  } cases[] = {
      {"kind: Config\ngangTimout: 1m", "c.yaml:2:", "did you mean \"gangTimeout\"?"},
      {"holds:\n  colour: red", "c.yaml:2:", "expected starvationDelay, "},
      {"gangTimeout: 600", "c.yaml:1:", "expected a duration"},
      {"usageHalfLife: 0s", "c.yaml:1:", "longer than 0"},
      {"preemption:\n  mode: always", "c.yaml:2:", "expected off, exceptVolcano or on"},
      {"maxBindsInFlight: 0", "c.yaml:1:", "at least 1"},
      {"schedulerNames: []", "c.yaml:1:", "at least one name"},
      {"accelerators:\n  npu: {}", "c.yaml:2:", "a resource name with a domain"},
      {"accelerators:\n  a.io/npu:\n    otherNames: ['*']", "c.yaml:3:", "a resource name with a domain"},
      {"accelerators:\n  a.io/npu: {modelLabel: m}", "c.yaml:2:", "did you mean \"modelLabels\"?"},
      {"accelerators:\n  nvidia.com/gpu: {memoryLabel: m}", "c.yaml:2:", "only otherNames"},
      {"directRoute: {deviceNames: index}", "c.yaml:1:", "expected cdi or uuid"},
      {"kind: Queue", "c.yaml:1:", "expected Config"},
      {"kind: Config\n---\nkind: Config", "c.yaml:3:", "one document"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(
        [&] { ParseSettings(c.text, "c.yaml"); },
        testing::ThrowsMessage<InputError>(testing::AllOf(testing::StartsWith(c.place), testing::HasSubstr(c.cause))));
  }
}

}  // namespace
}  // namespace muster
