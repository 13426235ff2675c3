#include "agent/sources/dcgm.h"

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

}  // namespace
}  // namespace muster
