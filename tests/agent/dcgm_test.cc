#include "agent/sources/dcgm.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/inventory.h"
#include "formats/document.h"
#include "server/server.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(Dcgm, ReadsValuesAndSkipsBlanks) {
  Server exporter({});
  exporter.Route("GET", "/metrics",
                 [](auto&) { return ServerResponse{.body = ReadTextFile("tests/agent/data/dcgm.prom")}; });
  exporter.Start();
  const std::string url = "http://127.0.0.1:" + std::to_string(exporter.port());
  EXPECT_THROW(NewDcgmSource(url + "/absent", 1min)->Read({}), SourceError);

  const Reading reading = NewDcgmSource(url + "/metrics", 1min)->Read({});
  ASSERT_EQ(reading.gpus.size(), 2);
  const GpuReading& a = reading.gpus[0];
  EXPECT_EQ(a.sample.model, "A \"quoted\", model");
  EXPECT_EQ(a.memory, int64_t{16} << 30);
  EXPECT_EQ(a.sample.headroom, 2);
  EXPECT_TRUE(a.sample.throttled());
  EXPECT_EQ(a.users, std::vector<std::string>{"ml/train-0"});
  const GpuReading& b = reading.gpus[1];
  EXPECT_FALSE(b.sample.temperature || b.sample.uncorrectable_errors || b.sample.utilization);
  EXPECT_EQ(b.sample.last_xid, 79);
  EXPECT_EQ(b.users, std::vector<std::string>{});
}

TEST(Dcgm, AFrozenExporterQuarantinesNothing) {
  const std::string text = ReadTextFile("tests/agent/data/dcgm.prom");
  DcgmReader reader;
  Inventory inventory({});
  for (Time now{1h}; now < Time{1h + 5min}; now += 5s) {
    inventory.Update(now, reader.Read(now, text));
    ASSERT_NE(inventory.Statuses()[0].gpu.health, GpuHealth::kQuarantined);
  }
}

// An exporter that is scraped every 5 s.
struct ScrapedExporter {
  // Without `energy` if it is 0.
  static std::string Page(const char* uuid, int64_t energy, int events = 0, int width = 16) {
    std::string page;
    const std::pair<const char*, int64_t> fields[] = {
        {"TOTAL_ENERGY_CONSUMPTION", energy}, {"CLOCKS_EVENT_REASONS", events}, {"PCIE_LINK_WIDTH", width}};
    for (const auto& [name, value] : fields)
      page += fmt::format("DCGM_FI_DEV_{}{{UUID=\"{}\"}} {}\n", name, uuid, value);
    return page;
  }
  // Returns the health of the first GPU.
  GpuHealth Serve(Duration length, const std::string& page) {
    for (const Time end = now + length; now < end; now += 5s) inventory.Update(now, reader.Read(now, page));
    return inventory.Statuses()[0].gpu.health;
  }

  Inventory inventory{{.throttle_window = 20s, .clean_period = 20s}};
  DcgmReader reader;
  Time now{1h};
};

TEST(Dcgm, ARepeatedReadingCountsOnlyOnceTheEnergyCounterMoves) {
  using enum GpuHealth;
  const auto page = ScrapedExporter::Page;
  const struct {
    const char* name;
    int events, width;
    const char* uuid = "GPU-a";
  } faults[] = {{"throttled", 32, 16}, {"narrow", 0, 8}, {"missing", 0, 16, "GPU-b"}};
  for (const auto& fault : faults) {
    SCOPED_TRACE(fault.name);
    ScrapedExporter exporter;
    exporter.Serve(30s, page("GPU-a", 1, 0, 16));
    EXPECT_NE(exporter.Serve(30s, page(fault.uuid, 2, fault.events, fault.width)), kQuarantined);
    EXPECT_EQ(exporter.Serve(30s, page(fault.uuid, 3, fault.events, fault.width)), kQuarantined);
    EXPECT_EQ(exporter.Serve(30s, page("GPU-a", 4, 0, 16)), kQuarantined);
    exporter.Serve(30s, page("GPU-a", 5, 0, 16));
    EXPECT_EQ(exporter.Serve(30s, page("GPU-a", 6, 0, 16)), kHealthy);
    EXPECT_THROW(exporter.Serve(30s, page("GPU-a", 6, 0, 16)), SourceError);
  }
}

TEST(Dcgm, GivesVerdictsWithNoEnergyCounterOrAStuckOne) {
  for (int energy : {0, 5000}) {
    ScrapedExporter exporter;
    const std::string sound = ScrapedExporter::Page("GPU-b", energy);
    exporter.Serve(30s, ScrapedExporter::Page("GPU-a", energy) + sound);
    EXPECT_EQ(exporter.Serve(2min, ScrapedExporter::Page("GPU-a", energy, 32) + sound), GpuHealth::kQuarantined);
    EXPECT_EQ(exporter.Serve(2min, ScrapedExporter::Page("GPU-a", energy) + sound), GpuHealth::kHealthy);
  }
}

}  // namespace
}  // namespace muster
