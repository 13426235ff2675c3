#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "agent/sources/kernel_log.h"
#include "agent/sources/smi_links.h"
#include "agent/sources/smi_report.h"
#include "formats/document.h"
#include "tests/support/process.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SmiReport, ReadsOldAndNewSpellings) {
  const Reading reading = ParseSmiReport("a warning\n" + ReadTextFile("tests/agent/data/report.xml"));
  ASSERT_EQ(reading.gpus.size(), 2);
  const GpuReading& older = reading.gpus[0];
  EXPECT_EQ(older.bus_id, "0000:3b:00");
  EXPECT_EQ(older.memory, int64_t{11178} << 20);
  EXPECT_TRUE(older.occupied);
  EXPECT_EQ(older.mig, false);
  EXPECT_EQ(older.sample.headroom, 3);
  EXPECT_EQ(older.sample.power, 120.5);
  EXPECT_EQ(older.sample.pcie_width, 8);
  EXPECT_EQ(older.sample.clock_events, clock_event::kSoftwareThermal);
  EXPECT_EQ(older.sample.uncorrectable_errors, 0);
  const GpuSample& newer = reading.gpus[1].sample;
  EXPECT_EQ(newer.headroom, 57);
  EXPECT_EQ(newer.utilization, std::nullopt);
  EXPECT_EQ(newer.uncorrectable_errors, 3);
  EXPECT_TRUE(newer.remap_failed == true && newer.needs_reset == true && newer.dozing && !newer.throttled());
}

TEST(SmiReport, NamesTheGpuThatItCannotReach) {
  for (const char* line : {"Unable to determine the device handle for GPU 0000:3B:00.0: GPU is lost.  Reboot",
                           "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error",
                           "Unable to determine the device handle for GPU1: 0000:3B:00.0: Unknown Error"}) {
    const Reading reading = ParseSmiReport(line);
    EXPECT_THAT(reading.lost_bus_ids, ElementsAre("0000:3b:00")) << line;
    EXPECT_FALSE(reading.complete);
  }
}

TEST(SmiReport, CutOrEmptyOutputIsNoReading) {
  const std::string xml = ReadTextFile("tests/agent/data/report.xml");
  EXPECT_THROW(ParseSmiReport(xml.substr(0, xml.find("</gpu>") + 6)), SourceError);
  EXPECT_THAT([] { ParseSmiReport("No devices were found\n"); }, ThrowsMessage<SourceError>(HasSubstr("No devices")));
}

TEST(SmiTopology, NeedsAMatrixOfJustTheseGpus) {
  const std::string matrix = ReadTextFile("tests/agent/data/topology.txt");
  EXPECT_TRUE(ParseSmiTopology(matrix, {"a", "b"}));
  EXPECT_FALSE(ParseSmiTopology(matrix, {"a"}));
  EXPECT_FALSE(ParseSmiTopology(matrix, {"a", "b", "c"}));
}

TEST(KernelLogFile, GivesEachWholeLineOnce) {
  TempDir dir;
  KernelLog log(dir.Write("log", ""), false);
  Reading reading = {.gpus = {{.bus_id = "0000:3b:00"}, {.bus_id = "0000:af:00"}}};
  const std::string text = ReadTextFile("tests/agent/data/kernel.log");
  for (size_t length : {text.find("79") + 1, text.size(), text.size()}) {
    dir.Write("log", text.substr(0, length));
    log.AddXids(reading);
  }
  EXPECT_THAT(reading.gpus[0].sample.xids, ElementsAre(79));
  EXPECT_TRUE(reading.gpus[1].sample.xids.empty());
}

TEST(KernelLogFile, TellsFatalSubcodesFromOthers) {
  const struct {
    const char* text;
    std::vector<int> fatal, plain;
  } cases[] = {
      {"144, SAW_MVB Nonfatal XC0 i0 Link 03 (0x00000001 0x00000008 0x00000000)"},
      {"145, pid=7, name=train, RLW_REMAP Fatal XC0 i0 Link 01 (0x00000004 0x00000040 0x00000000)", {145}},
      {"149, NETIR_LINK_EVT Fatal XC0 i0 Link 02 (0x02500011 0x00000000 0x00000000)", {149}},
      {"149, NETIR_LINK_EVT Fatal XC0 i0 Link 02 (0x02600011 0x00000000 0x00000000)"},
      {"149, NETIR_LINK_DOWN Fatal XC0 i0 Link 02 (0x028001c6 0x00000000 0x00000000)"},
      {"149, in words that a later driver made up", {}, {149}},
      {"154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)", {154}},
      {"154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"},
      {"31, pid=7, name=a Fatal name, MMU Fault", {}, {31}},
  };
  const TempDir dir;
  for (const auto& c : cases) {
    SCOPED_TRACE(c.text);
    Reading reading = {.gpus = {{.bus_id = "0000:3b:00"}}};
    KernelLog(dir.Write("log", std::string("NVRM: Xid (PCI:0000:3b:00): ") + c.text + '\n'), true).AddXids(reading);
    EXPECT_EQ(reading.gpus[0].sample.fatal_xids, c.fatal);
    EXPECT_EQ(reading.gpus[0].sample.xids, c.plain);
  }
}

// Puts a stand-in nvidia-smi first on PATH.
class SmiProgram : public testing::Test {
 protected:
  void SetUp() override { setenv("PATH", (dir_.path().string() + ':' + path_).c_str(), 1); }
  void TearDown() override { setenv("PATH", path_.c_str(), 1); }

  Reading Read(const std::string& cases, Duration timeout = 1min) {
    std::string script = "#!/bin/sh\ncd tests/agent/data\ncase \"$*\" in " + cases + " ;; *) exit 2 ;; esac\n";
    std::filesystem::permissions(dir_.Write("nvidia-smi", script), std::filesystem::perms::owner_all);
    return NewSmiSource(timeout)->Read({});
  }

 private:
  TempDir dir_;
  std::string path_ = std::getenv("PATH");
};

TEST_F(SmiProgram, JoinsLinksByIndexNotByMinorNumber) {
  Reading reading = Read("'-q -x') cat report.xml ;; 'topo -m') cat topology.txt ;; 'nvlink -s') cat nvlinks.txt");
  EXPECT_THAT(*reading.gpus[0].links, ElementsAre(GpuLink{"GPU-new", 4, GpuLink::Pcie::kSys}));
  EXPECT_EQ(reading.gpus[0].sample.nvlinks, 2);
  EXPECT_EQ(reading.gpus[1].sample.nvlinks, 0);
}

TEST_F(SmiProgram, KeepsTheInventoryWhenTheTopologyFails) {
  Reading reading = Read("'-q -x') cat report.xml");
  ASSERT_EQ(reading.gpus.size(), 2);
  EXPECT_FALSE(reading.gpus[0].links);
}

TEST_F(SmiProgram, FallsBackOnTextWhenTheXmlIsBroken) {
  const GpuSample sample = Read("'-q -x') echo '<nvidia_smi_log><' ;; -q) cat report.txt").gpus.at(0).sample;
  EXPECT_EQ(sample.uuid, "GPU-text");
  EXPECT_EQ(sample.headroom, 52);
  EXPECT_EQ(sample.clock_events, clock_event::kHardwareSlowdown | clock_event::kPowerBrake);
}

TEST_F(SmiProgram, ListsThePartitionsOfAGpuInMigMode) {
  const Reading reading = Read("'-q -x') cat mig.txt ;; -L) cat partitions.txt");
  EXPECT_EQ(reading.gpus.at(0).mig, true);
  EXPECT_THAT(reading.gpus.at(0).partitions, ElementsAre("MIG-one", "MIG-two"));
  EXPECT_EQ(reading.gpus.at(1).mig, false) << "it is only pending";
  EXPECT_TRUE(reading.gpus.at(1).partitions.empty());
}

TEST_F(SmiProgram, GivesUpOnOneThatHangs) {
  EXPECT_THAT([&] { Read("-q*) sleep 600", 50ms); }, ThrowsMessage<SourceError>(HasSubstr("did not finish in 50ms")));
}

}  // namespace
}  // namespace muster
