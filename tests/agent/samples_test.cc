// From the output of NVIDIA's tools to verdicts.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "agent/inventory.h"
#include "agent/sources/dcgm.h"
#include "agent/sources/kernel_log.h"
#include "agent/sources/smi_links.h"
#include "agent/sources/smi_report.h"
#include "formats/document.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// As if the GPUs stayed like this for two windows.
std::vector<GpuStatus> Verdicts(const Reading& reading) {
  Inventory inventory({});
  for (Time now{1h}; now < Time{1h + 4min}; now += 10s) inventory.Update(now, reading);
  return inventory.Statuses();
}

std::string MadeUp(const std::string& name) { return ReadTextFile("tests/agent/data/" + name); }

TEST(MadeUpSamples, APowerBrakeQuarantinesItsGpu) {
  const Gpu gpu = Verdicts(ParseSmiReport(MadeUp("report.txt"))).at(0).gpu;
  EXPECT_EQ(gpu.model, "NVIDIA H200");
  EXPECT_EQ(gpu.memory, int64_t{143771} << 20);
  EXPECT_EQ(gpu.health, GpuHealth::kQuarantined);
  EXPECT_THAT(gpu.reason, testing::HasSubstr("the power brake"));
}

TEST(MadeUpSamples, AGpuAtItsPowerCapIsHealthy) {
  const Reading reading = ParseSmiReport(MadeUp("loaded.txt"));
  const GpuSample& sample = reading.gpus.at(0).sample;
  EXPECT_TRUE(sample.loaded());
  EXPECT_EQ(sample.power, 688.25);
  EXPECT_EQ(sample.pcie_width, 16);
  EXPECT_EQ(Verdicts(reading).at(0).gpu.health, GpuHealth::kHealthy);
}

TEST(MadeUpSamples, PodLabelsNameTheUsers) {
  const Reading reading = DcgmReader().Read({}, MadeUp("pod-labels.prom"));
  EXPECT_THAT(reading.gpus.at(0).users, testing::Optional(testing::ElementsAre("ml/chat-0")));
  EXPECT_THAT(reading.gpus.at(1).users, testing::Optional(testing::IsEmpty()));
}

TEST(MadeUpSamples, ARingGivesEachGpuTwoLinkedPeers) {
  const std::optional<LinksByGpu> all = ParseSmiTopology(MadeUp("ring.txt"), {"0", "1", "2", "3"});
  ASSERT_TRUE(all);
  ASSERT_EQ(all->size(), 4);
  for (const auto& [uuid, links] : *all) {
    const auto has = [](int count) { return testing::Field(&GpuLink::nvlinks, count); };
    EXPECT_THAT(links, testing::UnorderedElementsAre(has(0), has(1), has(2))) << uuid;
  }
}

TEST(MadeUpSamples, AFirmwareTimeoutInTheKernelLogQuarantinesItsGpu) {
  Reading reading = {.gpus = {{.sample = {.uuid = "GPU-a"}, .bus_id = "0000:3b:00"},
                              {.sample = {.uuid = "GPU-b"}, .bus_id = "0000:5c:00"}}};
  KernelLog("tests/agent/data/firmware.log", true).AddXids(reading);
  const std::vector<GpuStatus> verdicts = Verdicts(reading);
  EXPECT_EQ(verdicts.at(0).gpu.reason, "XID 119: the GSP firmware failed");
  EXPECT_EQ(verdicts.at(1).gpu.health, GpuHealth::kHealthy);
}

// Output captured from real machines by other projects, which is not part of this repository.
class RealSamples : public testing::Test {
 protected:
  static constexpr char kFolder[] = "../shared/peers/gpu/";
  void SetUp() override {
    if (!std::filesystem::exists(kFolder)) GTEST_SKIP() << "no " << kFolder;
  }
  static std::string Text(const std::string& name) { return ReadTextFile(kFolder + name); }
};

TEST_F(RealSamples, GiveTheRightInventoryAndVerdict) {
  const struct {
    std::string file;
    size_t gpus;
    const char* model;
    int64_t mebibytes;
    std::optional<double> headroom;
    const char* quarantined_for = nullptr;
  } cases[] = {
      {"smi-xml/a100-sxm4-v12.xml", 1, "NVIDIA A100-SXM4-80GB", 81920, 58},
      {"smi-xml/a10g.xml", 1, "NVIDIA A10G", 23028, 71},
      {"smi-xml/gtx-1660-ti.xml", 1, "Graphics Device", 5912, 51},
      {"smi-xml/quadro-p2000-v12.xml", 1, "Quadro P2000", 5120, 67},
      {"smi-xml/rtx-3060-v12.xml", 1, "NVIDIA GeForce RTX 3060", 12288, 51},
      {"smi-xml/rtx-3090-v12.xml", 1, "NVIDIA GeForce RTX 3090", 24576, 56},
      {"smi-xml/rtx-4000-sff-ada-v13.xml", 1, "NVIDIA RTX 4000 SFF Ada Generation", 20475, 49},
      {"smi-xml/tesla-k80-x4-minor-order.xml", 4, "Tesla K80", 11441, 24},
      {"smi-xml/tesla-t4.xml", 1, "Tesla T4", 15360, 45},
      {"smi-text/h100-590.48.01-idle-and-load.txt", 1, "NVIDIA H100 80GB HBM3", 81559, 46},
      {"smi-text/h100-x8-535.161.08-power-brake.txt", 8, "NVIDIA H100 80GB HBM3", 81559, 56, "the power brake"},
      {"dcgm/l4-default-counters.prom", 1, "NVIDIA L4", 23033},
      {"dcgm/h100-x8-pod-labels-partial.prom", 8, "NVIDIA H100 80GB HBM3", 0},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.file);
    const Reading reading =
        c.file.starts_with("dcgm") ? DcgmReader().Read({}, Text(c.file)) : ParseSmiReport(Text(c.file));
    ASSERT_EQ(reading.gpus.size(), c.gpus);
    EXPECT_EQ(reading.gpus[0].sample.headroom, c.headroom);
    for (const GpuStatus& status : Verdicts(reading)) {
      EXPECT_EQ(status.gpu.model, c.model);
      EXPECT_EQ(status.gpu.memory, c.mebibytes << 20);
      EXPECT_EQ(status.gpu.mig, c.file == "smi-xml/a100-sxm4-v12.xml");
      EXPECT_EQ(status.gpu.health, c.quarantined_for ? GpuHealth::kQuarantined : GpuHealth::kHealthy);
      EXPECT_THAT(status.gpu.reason, testing::HasSubstr(c.quarantined_for ? c.quarantined_for : ""));
    }
  }
}

TEST_F(RealSamples, AnH100UnderFullLoadIsHealthy) {
  const std::string text = Text("smi-text/h100-590.48.01-idle-and-load.txt");
  const Reading reading = ParseSmiReport(text.substr(text.find("# load :: query (-q)")));
  const GpuSample& sample = reading.gpus.at(0).sample;
  EXPECT_TRUE(sample.loaded() && reading.gpus[0].occupied);
  EXPECT_EQ(sample.power, 629.45);
  EXPECT_EQ(sample.pcie_width, 16);
  EXPECT_EQ(Verdicts(reading)[0].gpu.health, GpuHealth::kHealthy);
  EXPECT_EQ(ParseSmiNvlinks(text)[sample.uuid], 18);
  EXPECT_TRUE(ParseSmiTopology(text, {sample.uuid}));
}

TEST_F(RealSamples, PodLabelsNameTheUsers) {
  const Reading reading = DcgmReader().Read({}, Text("dcgm/h100-x8-pod-labels-partial.prom"));
  EXPECT_THAT(*reading.gpus[0].users, testing::ElementsAre(testing::StartsWith("dynamo-workload/vllm-")));
  EXPECT_THAT(*reading.gpus[1].users, testing::IsEmpty());
}

TEST_F(RealSamples, GiveTheRightLinks) {
  const std::pair<const char*, std::vector<int>> cases[] = {{"topo/v100-x8-cube-mesh.txt", {0, 0, 0, 1, 1, 2, 2}},
                                                            {"topo/h100-x8-nvswitch.txt", std::vector(7, 18)},
                                                            {"topo/a10g-x8-pcie.txt", std::vector(7, 0)}};
  for (const auto& [file, expected] : cases) {
    SCOPED_TRACE(file);
    const std::optional<LinksByGpu> all = ParseSmiTopology(Text(file), {"0", "1", "2", "3", "4", "5", "6", "7"});
    ASSERT_TRUE(all);
    for (const auto& [uuid, links] : *all) {
      std::vector<int> nvlinks;
      for (const GpuLink& link : links) {
        nvlinks.push_back(link.nvlinks);
        EXPECT_TRUE(link.nvlinks > 0 || link.pcie == GpuLink::Pcie::kPhb);
      }
      EXPECT_THAT(nvlinks, testing::UnorderedElementsAreArray(expected));
    }
  }
}

TEST_F(RealSamples, AFirmwareTimeoutInTheKernelLogQuarantinesItsGpu) {
  Reading reading = {.gpus = {{.sample = {.uuid = "GPU-a"}, .bus_id = "0000:9b:00"},
                              {.sample = {.uuid = "GPU-b"}, .bus_id = "0000:9c:00"}}};
  KernelLog(std::string(kFolder) + "kernel-log/xid-119.log", true).AddXids(reading);
  const std::vector<GpuStatus> verdicts = Verdicts(reading);
  EXPECT_EQ(verdicts[0].gpu.reason, "XID 119: the GSP firmware failed");
  EXPECT_EQ(verdicts[1].gpu.health, GpuHealth::kHealthy);
}

}  // namespace
}  // namespace muster
