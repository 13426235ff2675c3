#include "agent/sources/dcgm.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/cluster/exporter_finder.h"
#include "agent/fetch.h"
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
  const auto scrape = [&](const char* path) {
    const auto find = [&] { return ExporterAddress{fmt::format("http://127.0.0.1:{}{}", exporter.port(), path)}; };
    return NewExporterSource("it", std::make_unique<DcgmReader>(), find, 1min)->Read({});
  };
  EXPECT_THROW(scrape("/absent"), SourceError);

  const Reading reading = scrape("/metrics");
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

TEST(Dcgm, ReadsTheNewNamesInTheirUnits) {
  const std::string page = ReadTextFile("tests/agent/data/dcgm-new.prom");
  DcgmReader reader;
  const Reading reading = reader.Read(Time{1h}, page);
  ASSERT_EQ(reading.gpus.size(), 3);
  const GpuReading& a = reading.gpus[0];
  EXPECT_EQ(a.memory, int64_t{80} << 30);
  EXPECT_EQ(a.minor, 3);
  EXPECT_EQ(a.sample.headroom, 7);
  EXPECT_EQ(a.sample.utilization, 75);
  EXPECT_EQ(a.sample.power, 512.5);
  EXPECT_DOUBLE_EQ(a.sample.clock.value_or(0), 2400);
  EXPECT_TRUE(a.occupied && a.sample.remap_failed == true && a.sample.needs_reset == false && a.mig == false);
  const GpuReading& b = reading.gpus[1];
  EXPECT_EQ(b.memory, int64_t{40} << 30);
  EXPECT_EQ(b.sample.headroom, 30);
  EXPECT_EQ(b.sample.last_xid, 149);
  EXPECT_TRUE(b.sample.dozing && b.sample.needs_reset == true && b.mig == true);
  const GpuReading& sliced = reading.gpus[2];
  EXPECT_TRUE(sliced.mig == true && sliced.memory == 0);
  EXPECT_THAT(sliced.users, testing::Optional(testing::ElementsAre("ml/chat-0", "ml/chat-1")));
  EXPECT_THAT(reading.caveat, testing::HasSubstr("CLOCKS_EVENT_REASONS"));
  EXPECT_TRUE(reader.Read(Time{1h + 5s}, page).gpus[0].sample.repeat) << "the energy counter has a new name too";
}

TEST(Dcgm, NoticesARatioThatIsInPercent) {
  DcgmReader reader;
  for (const int percent : {60, 1, 0}) {
    const std::string page = fmt::format("DCGM_FI_DEV_GPU_UTIL_RATIO{{UUID=\"GPU-a\"}} {}", percent);
    EXPECT_EQ(reader.Read({}, page).gpus.at(0).sample.utilization, percent);
  }
}

TEST(Dcgm, ReadsOnlyTheGpusOfItsOwnNode) {
  const std::string own = "DCGM_FI_DEV_GPU_TEMP{UUID=\"GPU-a\",Hostname=\"N1.example.com\"} 40\n";
  const HostCheck is_n1 = [](std::string_view host) { return SameHost(host, "n1"); };
  for (const char* label : {"Hostname", "hostname"}) {
    const std::string other = fmt::format("DCGM_FI_DEV_GPU_TEMP{{UUID=\"GPU-b\",{}=\"n10\"}} 40\n", label);
    const Reading reading = DcgmReader().Read({}, other + own, is_n1);
    ASSERT_EQ(reading.gpus.size(), 1);
    EXPECT_EQ(reading.gpus[0].sample.uuid, "GPU-a");
    EXPECT_THAT([&] { DcgmReader().Read({}, other, is_n1); },
                testing::ThrowsMessage<SourceError>(testing::HasSubstr("the GPUs of \"n10\"")));
  }
  EXPECT_FALSE(SameHost("n1.east", "n1.west"));
}

TEST(Dcgm, AddressesMayBeIpv6) {
  EXPECT_EQ(HostAndPort("fd00::7", 9400), "[fd00::7]:9400");
  EXPECT_EQ(HostOfUrl("http://[fd00::7]:9400/metrics"), "fd00::7");
  EXPECT_EQ(HostOfUrl("localhost:9400/metrics"), "localhost");
}

TEST(Dcgm, LendsItsUsersOnlyWhereNoneAreKnown) {
  using Pods = std::vector<std::string>;
  const Reading exported = DcgmReader().Read({}, ReadTextFile("tests/agent/data/dcgm-new.prom"));
  Reading reading = {.gpus = {{.sample = {.uuid = "GPU-a"}}, {.sample = {.uuid = "GPU-b"}, .users = Pods{"ml/known"}}}};
  BorrowUsers(exported, reading);
  EXPECT_EQ(reading.gpus[0].users, Pods{});
  EXPECT_EQ(reading.gpus[1].users, Pods{"ml/known"});
  EXPECT_EQ(reading.users_of_unlisted["GPU-c"], (Pods{"ml/chat-0", "ml/chat-1"}));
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
