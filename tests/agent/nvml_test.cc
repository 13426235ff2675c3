#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/json/value.hpp>
#include <cstdlib>

#include "agent/inventory.h"
#include "agent/sources/source.h"
#include "tests/agent/stand_in_gpus.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using enum GpuLink::Pcie;
using testing::ElementsAre;
using testing::HasSubstr;

class Nvml : public testing::Test {
 protected:
  void SetUp() override { setenv("NVML_STAND_IN", gpus_.path().c_str(), 1); }

  Reading Read(const std::string& description) {
    gpus_.Set(description);
    return source_->Read(now_ += 5s);
  }
  // The causes after two samples, or `-` for a healthy GPU.
  std::string Causes(const std::string& description) {
    for (int i = 0; i < 2; ++i) {
      const Reading reading = Read(description);
      inventory_.Update(now_, reading);
    }
    std::string causes;
    for (const GpuStatus& status : inventory_.Statuses()) {
      causes += (status.gpu.health == GpuHealth::kHealthy ? "-" : status.record.finding.cause) + ' ';
    }
    return causes;
  }

  StandInGpus gpus_{""};
  std::unique_ptr<GpuSource> source_ = NewNvmlSource(StandInGpus::Library());
  Inventory inventory_{{}};
  Time now_{1h};
};

TEST_F(Nvml, ReadsSensorsAndEitherKindOfLimit) {
  const Reading reading = Read("GPU-a temperature=90 events=0x20 utilization=99\nGPU-b margin=26");
  const GpuReading& a = reading.gpus.at(0);
  EXPECT_EQ(a.sample.model, "Stand-in 80GB");
  EXPECT_EQ(a.memory, int64_t{80} << 30);
  EXPECT_EQ(a.bus_id, "0000:a0:00");
  EXPECT_EQ(a.sample.headroom, 3);
  EXPECT_EQ(a.sample.power, 250.5);
  EXPECT_TRUE(a.sample.throttled() && a.sample.loaded() && !a.sample.nvlinks);
  EXPECT_EQ(reading.gpus.at(1).sample.headroom, 26);
}

TEST_F(Nvml, TracesDirectLinksAndSwitches) {
  Reading reading = Read("GPU-a nvlinks=2 peer=2\nGPU-b\nGPU-c nvlinks=2 peer=0");
  EXPECT_THAT(*reading.gpus[0].links, ElementsAre(GpuLink{"GPU-b", 0, kPix}, GpuLink{"GPU-c", 2, kSys}));
  reading = Read("GPU-a nvlinks=18\nGPU-b nvlinks=18\nGPU-c nvlinks=16");
  EXPECT_THAT(*reading.gpus[0].links, ElementsAre(GpuLink{"GPU-b", 18, kPix}, GpuLink{"GPU-c", 16, kSys}));
}

TEST_F(Nvml, BlamesOnlyTheBrokenGpus) {
  EXPECT_EQ(Causes("GPU-a\nGPU-b\nGPU-c\nGPU-d\nGPU-e\nGPU-f\nGPU-g"), "- - - - - - - ");
  EXPECT_EQ(Causes("GPU-a xid=13\nGPU-b xid=48\nGPU-c ecc=1\nGPU-d remap_failed=1\nGPU-e recovery=1\nGPU-f width=4\n"
                   "GPU-g lost=1"),
            "- Xid UncorrectableEcc RowRemapFailed ResetRequired LinkDegraded Lost ");
}

TEST_F(Nvml, AVanishedGpuIsLostUntilReleasedOrReplaced) {
  Causes("GPU-a\nGPU-b\nGPU-c");
  EXPECT_EQ(Causes("GPU-a"), "- Lost Lost ");
  EXPECT_TRUE(inventory_.Release(now_, "GPU-c"));
  EXPECT_EQ(Causes("GPU-a"), "- Lost ");
  EXPECT_EQ(Causes("GPU-a\nGPU-replacement"), "- - ");
}

TEST_F(Nvml, PublishesOnlyALastingIdleness) {
  Causes("GPU-a\nGPU-b utilization=80");
  EXPECT_FALSE(inventory_.Statuses()[0].gpu.idle_since);
  now_ += 1min;
  Causes("GPU-a\nGPU-b utilization=80");
  EXPECT_EQ(inventory_.Statuses()[0].gpu.idle_since, 3605);
  EXPECT_FALSE(inventory_.Statuses()[1].gpu.idle_since);
  inventory_.GoBlind();
  EXPECT_FALSE(inventory_.Statuses()[0].gpu.idle_since);
}

TEST_F(Nvml, FollowsMigModeAndItsPartitions) {
  const std::string description = "GPU-a mig=2\nGPU-b mig=0\nGPU-c";
  EXPECT_THAT(Read(description).gpus.at(0).partitions, ElementsAre("MIG-a0", "MIG-a1"));
  const auto published = [&] {
    const boost::json::object status = WriteGpuStatuses(inventory_.Statuses());
    std::vector<bool> modes;
    for (const auto& gpu : status.at("gpus").as_array()) modes.push_back(gpu.as_object().contains("mig"));
    return modes;
  };
  EXPECT_EQ(Causes(description), "- - - ");
  EXPECT_THAT(published(), ElementsAre(true, false, false));
  Causes("GPU-a mig=2 lost=1\nGPU-b mig=1\nGPU-c");
  EXPECT_THAT(published(), ElementsAre(true, true, false));
  Causes("GPU-a mig=0\nGPU-b mig=1\nGPU-c");
  EXPECT_THAT(published(), ElementsAre(false, true, false));
}

TEST_F(Nvml, OutlastsTheDriver) {
  gpus_.UnloadDriver();
  EXPECT_THAT([&] { source_->Read({}); }, testing::ThrowsMessage<SourceError>(HasSubstr("driver is not loaded")));
  EXPECT_EQ(Read("GPU-a").gpus.size(), 1);
  EXPECT_THAT([&] { NewNvmlSource(gpus_.path() + ".so")->Read({}); },
              testing::ThrowsMessage<SourceError>(HasSubstr("cannot load NVML")));
}

}  // namespace
}  // namespace muster
