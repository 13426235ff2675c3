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
    EXPECT_THAT([&] { SimulateTrace(refused, "json"); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }

  std::string Printed(const std::string& output, const std::string& config = "",
                      const std::vector<std::string>& arguments = {}) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    SimulateTrace(options, output, config, arguments);
    testing::internal::GetCapturedStderr();
    return testing::internal::GetCapturedStdout();
  }

  const std::string folder = fmt::format("{}simulate-jobs-{}/", testing::TempDir(), getpid());
  TraceOptions options{.pods = folder + "jobs.csv", .node_counts = {"1"}};
};

TEST_F(SimulateJobs, RefusesFlagsThatWouldMislead) {
  ExpectRefusal({.pods = options.pods, .node_counts = {"1"}, .memory_per_node = "512"}, "with a unit");
  ExpectRefusal({.pods = options.pods, .node_counts = {"1"}, .policies = {"all,bogus"}}, "found \"bogus\"");
  ExpectRefusal({.pods = options.pods, .node_counts = {"1"}, .fault_fleet = 400}, "goes with --faults");
}

TEST_F(SimulateJobs, RefusesBadSizes) {
  for (const char* list : {"0", "16,", "two", "1.5", "1,024", "-1", "200001"}) {
    ExpectRefusal({.pods = options.pods, .node_counts = {list}}, "--node-count: expected");
  }
  ExpectRefusal({.pods = options.pods, .node_counts = {"1,2"}, .faults = "-"}, "standard input");
}

TEST_F(SimulateJobs, ComparesSizesInEveryFormat) {
  std::ofstream(options.pods) << "name,gpus,submit,duration\na,8,0,2h\nb,8,0,2h\n";
  options.policies = {"muster,fifo"};
  EXPECT_THAT(Printed("json"), testing::Not(testing::HasSubstr("nodes\"")));
  options.node_counts = {"1,2", "4", "2"};
  JsonParser parser;
  const Json json = parser.Parse(Printed("json"));
  std::string rows;
  for (const Json& row : json["policies"].Items()) {
    rows += fmt::format("{} {} {:.0f}; ", row["nodes"].Int().value(), row["policy"].String(),
                        row["mean_wait_hours"].Number().value());
  }
  EXPECT_EQ(rows, "1 muster 1; 1 fifo 1; 2 muster 0; 2 fifo 0; 4 muster 0; 4 fifo 0; ");
  EXPECT_EQ(json["sizes"].Items().at(2)["gpus"].Int(), 32);
  EXPECT_EQ(json["placements_nodes"].Int(), 1);
  EXPECT_THAT(Printed("table"), testing::StartsWith("2 jobs on 1, 2 and 4 nodes with 8 GPUs each"));
  EXPECT_THAT(Printed("html"), testing::HasSubstr("Mean wait, by size of cluster"));
  options.policies = {};
  options.fill = true;
  EXPECT_THAT(Printed("json"), testing::HasSubstr(R"({"nodes":4,"policy":"muster","allocated_percent_at_100":null)"));
}

TEST_F(SimulateJobs, AReportRecordsHowItWasRun) {
  std::ofstream(folder + "config.yaml") << "{kind: Config, order: throughput, holds: {starvationPercent: 25}}";
  options.seed = 0;
  options.gpus_per_node = 4;
  options.fill = true;
  const std::string html = Printed("html", folder + "config.yaml", {"simulate", "--pods", "my jobs.csv"});
  for (const char* part :
       {MUSTER_VERSION, "muster simulate --pods &#39;my jobs.csv&#39;", "--seed <b>0</b>", "--gpus-per-node <b>4</b>",
        "instead of 8", "--fill <b>", "order <b>throughput</b>", "holds.starvationPercent <b>25</b>"}) {
    EXPECT_NE(html.find(part), std::string::npos) << part;
  }
  for (const char* usual : {"--shuffle", "--checkpoint-interval", "kind <b>"})
    EXPECT_EQ(html.find(usual), std::string::npos) << usual;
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
  ExpectRefusal(
      {.pods = folder + "idle.csv", .node_counts = {"1"}, .report = options.report, .fill = true, .load = 100},
      "no job asks for a GPU");
  EXPECT_EQ(ReadTextFile(options.report), "old");

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  SimulateTrace(options, "json");
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::StartsWith("{"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("\"colour\""));
  EXPECT_THAT(ReadTextFile(options.report), testing::HasSubstr("jobs.csv"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 3);
}

}  // namespace
}  // namespace muster
