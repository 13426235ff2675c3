#include "agent/sources/amd.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/inventory.h"
#include "formats/document.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(Amd, ReadsSensorsAndSkipsBlanks) {
  const Reading reading = AmdReader().Read({}, ReadTextFile("tests/agent/data/amd.prom"));
  ASSERT_EQ(reading.gpus.size(), 3);
  const GpuReading& busy = reading.gpus[0];
  EXPECT_EQ(busy.sample.uuid, "5aff74a1-0000-1000-8000-00000000000a");
  EXPECT_EQ(busy.sample.model, "AMD Instinct MI300X");
  EXPECT_EQ(busy.memory, int64_t{196592} << 20);
  EXPECT_EQ(busy.sample.temperature, 81);
  EXPECT_EQ(busy.sample.power, 690);
  EXPECT_EQ(busy.sample.clock, 2100);
  EXPECT_TRUE(busy.sample.loaded() && busy.occupied && busy.mig == false);
  EXPECT_THAT(busy.users, testing::Optional(testing::ElementsAre("ml/train-0")));
  const GpuReading& older = reading.gpus[1];
  EXPECT_EQ(older.sample.uuid, "S2");
  EXPECT_EQ(older.sample.model, "102-Y");
  EXPECT_EQ(older.sample.temperature, 38);
  EXPECT_EQ(older.sample.power, 90);
  EXPECT_FALSE(older.occupied);
  EXPECT_THAT(older.users, testing::Optional(testing::IsEmpty()));
  EXPECT_THAT(reading.caveat, testing::HasSubstr("throttling cannot be seen"));
}

TEST(Amd, APartitionsUserAndFaultAreItsGpus) {
  Inventory inventory({});
  inventory.Update(Time{1h}, AmdReader().Read({}, ReadTextFile("tests/agent/data/amd.prom")));
  const std::vector<GpuStatus> gpus = inventory.Statuses();
  EXPECT_EQ(gpus.at(0).gpu.health, GpuHealth::kHealthy);
  EXPECT_EQ(gpus.at(1).gpu.cause, "UncorrectableEcc");
  const Gpu& divided = gpus.at(2).gpu;
  EXPECT_EQ(divided.cause, "ReportedUnhealthy");
  EXPECT_TRUE(divided.mig && divided.memory == 0);
  EXPECT_THAT(divided.users, testing::Optional(testing::ElementsAre("ml/chat-0")));
}

TEST(Amd, KeepsGpusApartThatHideTheirSerialNumbers) {
  for (const char* serial : {"", "N/A", "all-the-same"}) {
    SCOPED_TRACE(serial);
    std::string page;
    for (int id = 0; id < 64; ++id) {
      page += fmt::format(
          "gpu_health{{gpu_id=\"{0}\",gpu_partition_id=\"{1}\",serial_number=\"{2}\",namespace=\"ml\",pod=\"p{0}\"}} "
          "1\n",
          id, id % 8, serial);
    }
    const Reading reading = AmdReader().Read({}, page);
    ASSERT_EQ(reading.gpus.size(), 8);
    EXPECT_EQ(reading.gpus[7].sample.uuid, "amd-gpu-56");
    EXPECT_THAT(reading.gpus[7].users,
                testing::Optional(testing::AllOf(testing::SizeIs(8), testing::Contains("ml/p63"))));
  }
}

// An exporter that refreshes every 15 s and is scraped every 5 s.
struct AmdExporter {
  // With `cause` holding the clocks down for this share of the time.
  GpuHealth Serve(Duration length, std::string_view cause, double share) {
    for (const Time end = now + length; now < end; now += 5s) {
      if (now.time_since_epoch() % 15s == 0s) {
        ticks += 15000;
        residency += 15000 * share;
      }
      std::string page;
      const std::pair<std::string, double> fields[] = {
          {"energy_consumed", ticks},
          {"junction_temperature", 90},
          {"violation_current_accumulated_counter", ticks},
          {fmt::format("violation_{}_residency_accumulated", cause), residency}};
      for (const auto& [name, value] : fields) page += fmt::format("gpu_{}{{gpu_id=\"0\"}} {}\n", name, value);
      inventory.Update(now, reader.Read(now, page));
    }
    return inventory.Statuses().at(0).gpu.health;
  }

  Inventory inventory{{}};
  AmdReader reader;
  Time now{1h};
  double ticks = 9e9, residency = 8e9;  // From an earlier fault.
};

TEST(Amd, OnlyLastingThermalThrottlingQuarantines) {
  using enum GpuHealth;
  const struct {
    const char* cause;
    double share;
    GpuHealth health;
  } cases[] = {{"socket_thermal", 0, kHealthy},       {"socket_thermal", 0.1, kHealthy},
               {"socket_thermal", 0.8, kQuarantined}, {"hbm_thermal", 0.8, kQuarantined},
               {"processor_hot", 0.8, kQuarantined},  {"ppt", 1, kHealthy}};
  for (const auto& c : cases) {
    SCOPED_TRACE(fmt::format("{} {}", c.cause, c.share));
    AmdExporter exporter;
    EXPECT_EQ(exporter.Serve(1min, c.cause, 0), kHealthy);
    EXPECT_NE(exporter.Serve(15s, c.cause, c.share), kQuarantined);
    EXPECT_EQ(exporter.Serve(3min, c.cause, c.share), c.health);
    exporter.ticks = exporter.residency = 1;  // The driver is loaded again.
    EXPECT_EQ(exporter.Serve(12min, c.cause, 0), kHealthy);
  }
}

TEST(Amd, AnotherExportersPageIsNoReading) {
  EXPECT_THROW(AmdReader().Read({}, ReadTextFile("tests/agent/data/dcgm.prom")), SourceError);
}

}  // namespace
}  // namespace muster
