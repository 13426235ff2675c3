#include "cli/simulate_trace.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "formats/document.h"

namespace muster {
namespace {

struct SimulateJobs : testing::Test {
  SimulateJobs() {
    std::filesystem::create_directory(folder);
    std::ofstream(options.pods) << "name,gpus,submit,duration,colour\na,1,0,60,red\n";
  }
  ~SimulateJobs() override { std::filesystem::remove_all(folder); }

  void ExpectRefusal(const TraceOptions& refused, const std::string& cause) {
    EXPECT_THAT([&] { SimulateTrace(refused, {}, "json"); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }

  const std::string folder = fmt::format("{}simulate-jobs-{}/", testing::TempDir(), getpid());
  TraceOptions options{.pods = folder + "jobs.csv", .node_count = 1};
};

TEST_F(SimulateJobs, RefusesFlagsThatWouldMislead) {
  ExpectRefusal({.pods = options.pods, .node_count = 1, .memory_per_node = "512"}, "with a unit");
  ExpectRefusal({.pods = options.pods, .node_count = 1, .policies = {"all,bogus"}}, "found \"bogus\"");
  ExpectRefusal({.pods = options.pods, .node_count = 1, .fault_fleet = 400}, "goes with --faults");
}

TEST_F(SimulateJobs, AReportNeverReplacesAnInput) {
  options.report = folder + "link.html";
  std::filesystem::create_symlink(options.pods, options.report);
  ExpectRefusal(options, "also an input");
  EXPECT_THAT(ReadTextFile(options.pods), testing::StartsWith("name,"));
}

TEST_F(SimulateJobs, AnOldReportStaysUntilThereIsANewOne) {
  options.report = folder + "report.html";
  std::ofstream(options.report) << "old";
  std::ofstream(folder + "idle.csv") << "gpus\n0\n";
  ExpectRefusal({.pods = folder + "idle.csv", .node_count = 1, .report = options.report, .fill = true, .load = 100},
                "no job asks for a GPU");
  EXPECT_EQ(ReadTextFile(options.report), "old");

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  SimulateTrace(options, {}, "json");
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::StartsWith("{"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("\"colour\""));
  EXPECT_THAT(ReadTextFile(options.report), testing::HasSubstr("jobs.csv"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 3);
}

}  // namespace
}  // namespace muster
