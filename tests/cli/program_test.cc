#include "cli/program.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cli/commands.h"
#include "formats/json.h"
#include "model/time.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct ProgramResult {
  int status;
  std::string out;
  std::string err;
};

ProgramResult RunWith(const Command& command, std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "muster");
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int status = RunProgram(static_cast<int>(arguments.size()), arguments.data(), {command});
  return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

struct Program : testing::Test {
  Program() {
    command.flags.Add("FILE", files, "");
    command.flags.Add("--name", names, "");
    command.flags.Add("--elect", elect, "");
    command.flags.Add("--once", once, "");
    command.flags.Add("--count", count, "");
    command.flags.Add("--every", every, "");
    command.flags.Add("-o,--output", output, "").OneOf({"table", "json"});
  }

  Command command{.name = "do", .run = [] { return kExitSuccess; }};
  std::vector<std::string> files;
  std::vector<std::string> names = {"default"};
  bool elect = true;
  bool once = false;
  int count = 0;
  Duration every{0};
  std::string output;
};

TEST_F(Program, SetsFlagsSpelledAsForKubectl) {
  const ProgramResult result = RunWith(command, {"do", "--name", "a", "x", "--name=b", "--elect=false", "--once", "-",
                                                 "--count", "3", "--every=2s", "-ojson", "z"});
  EXPECT_EQ(result.status, kExitSuccess) << result.err;
  EXPECT_THAT(files, ElementsAre("x", "-", "z"));
  EXPECT_THAT(names, ElementsAre("a", "b"));
  EXPECT_FALSE(elect);
  EXPECT_TRUE(once);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(every, std::chrono::seconds(2));
  EXPECT_EQ(output, "json");
}

TEST_F(Program, TakesFlagsBeforeTheCommand) {
  const ProgramResult result = RunWith(command, {"--name", "do", "--once", "-ojson", "--count=3", "do", "x"});
  EXPECT_EQ(result.status, kExitSuccess) << result.err;
  EXPECT_THAT(names, ElementsAre("do"));
  EXPECT_THAT(files, ElementsAre("x"));
  EXPECT_EQ(count, 3);
}

TEST_F(Program, SaysWhichValueOfARepeatedFlagCounts) {
  const ProgramResult result = RunWith(command, {"do", "--count=1", "--count=2", "--elect", "--elect=false", "-ojson",
                                                 "--output=json", "--name=a", "--name=b"});
  EXPECT_EQ(count, 2);
  EXPECT_FALSE(elect);
  EXPECT_EQ(result.err,
            "note: --elect takes one value, so only the last counts: \"false\", not \"true\"\n"
            "note: --count takes one value, so only the last counts: \"2\", not \"1\"\n");
}

TEST_F(Program, BadUsageExitsWith2AndSaysWhy) {
  const std::pair<std::vector<const char*>, const char*> cases[] = {
      {{}, "Usage"},
      {{"undo"}, "undo"},
      {{"do", "--nope"}, "--nope"},
      {{"do", "--count"}, "--count"},
      {{"do", "--count", "1.5"}, "--count: expected a whole number"},
      {{"do", "--every", "5"}, "--every: expected a duration"},
      {{"do", "--elect=maybe"}, "--elect: expected true or false"},
      {{"do", "-o", "xml"}, "--output: expected one of table, json"},
  };
  for (const auto& [arguments, message] : cases) {
    const ProgramResult result = RunWith(command, arguments);
    EXPECT_EQ(result.status, kExitBadInput) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(result.out, "");
  }
}

TEST_F(Program, AnyOtherErrorExitsWith1) {
  command.run = []() -> int { throw std::runtime_error("broken"); };
  const ProgramResult result = RunWith(command, {"do"});
  EXPECT_EQ(result.status, kExitFailure);
  EXPECT_EQ(result.err, "muster: broken\n");
}

TEST_F(Program, PrintsItsVersion) {
  EXPECT_THAT(RunWith(command, {"--version"}).out, testing::MatchesRegex("muster [0-9.]+\n"));
}

ProgramResult RunSimulate(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "simulate");
  return RunWith(SimulateCommand(), std::move(arguments));
}

TEST(ConfigCommand, ChecksAFileAsTheSchedulerWould) {
  const std::string file = testing::TempDir() + "checked-config.yaml";
  const auto check = [&](const char* text) {
    std::ofstream(file) << text;
    return RunWith(ConfigCommand(), {"config", "check", file.c_str()});
  };
  EXPECT_EQ(check("holds: {taintNodes: true}").out, file + " is valid\n");
  const ProgramResult misspelt = check("holds: {taintNode: true}");
  EXPECT_EQ(misspelt.status, kExitBadInput);
  EXPECT_THAT(misspelt.err, testing::AllOf(HasSubstr(file + ":1:"), HasSubstr("did you mean \"taintNodes\"")));
  std::remove(file.c_str());
  EXPECT_EQ(RunWith(ConfigCommand(), {"config", "check", file.c_str()}).status, kExitBadInput);
}

TEST(SimulateCommand, PrintsTheSameJsonEveryTime) {
  const std::vector<const char*> arguments = {"examples/cluster.yaml", "examples/jobs.yaml", "-o", "json"};
  const ProgramResult result = RunSimulate(arguments);
  ASSERT_EQ(result.status, kExitSuccess) << result.err;
  JsonParser parser;
  const Json json = parser.Parse(result.out);
  EXPECT_EQ(json["placements"].Items().at(4).Dump(), R"({"pod":"default/tensorboard","node":"cpu-1","gpus":[]})");
  EXPECT_THAT(std::string(json["pending"].Items().at(0)["reason"].String()), HasSubstr("sweep"));
  EXPECT_EQ(json["evictions"].Dump(), "[]");
  EXPECT_EQ(RunSimulate(arguments).out, result.out);
}

TEST(SimulateCommand, ASchedulerNameLeavesOtherPodsAlone) {
  const ProgramResult result =
      RunSimulate({"--scheduler-name", "other", "examples/cluster.yaml", "examples/jobs.yaml"});
  EXPECT_EQ(result.out, "0 placed, 0 pending, 0 evicted\n");
  EXPECT_THAT(result.err, HasSubstr("left to other schedulers: 7"));
}

TEST(SimulateCommand, PlaysAScenario) {
  const ProgramResult result = RunSimulate({"tests/scenarios/f04-unequal-members.yaml"});
  EXPECT_EQ(result.status, kExitSuccess);
  EXPECT_THAT(result.out, HasSubstr("1 of 1 scenarios passed"));
}

TEST(SimulateCommand, ReplaysAHistoryWithQueuesAConfigAndPolicies) {
  const ProgramResult result = RunSimulate(
      {"tests/simulator/traces/data/queues.yaml", "--pods", "tests/simulator/traces/data/sacct.txt", "--node-count=2",
       "--node-count=3", "--policy=muster,greedy", "--config", "tests/simulator/traces/data/config.yaml", "-ojson"});
  ASSERT_EQ(result.status, kExitSuccess) << result.err;
  JsonParser parser;
  const Json json = parser.Parse(result.out);
  std::vector<int64_t> unfinished;
  for (const Json& row : json["policies"].Items()) unfinished.push_back(row["unfinished"].Int().value());
  EXPECT_THAT(unfinished, ElementsAre(1, 0, 1, 0));
  EXPECT_EQ(json["parameters"]["starvation_delay"].String(), "7m");
  EXPECT_THAT(result.err, HasSubstr("greedy knows no queues"));
}

TEST(SimulateCommand, BadInputExitsWith2) {
  const std::pair<std::vector<const char*>, const char*> cases[] = {
      {{"absent.yaml"}, "absent.yaml: No such file"},
      {{"examples/cluster.yaml", "examples/cluster.yaml"}, "already defined"},
      {{"examples/cluster.yaml", "--now", "noon"}, "--now"},
      {{"examples/cluster.yaml", "--config", "examples/jobs.yaml"}, "examples/jobs.yaml:"},
      {{"examples/cluster.yaml", "tests/scenarios"}, "either scenarios or manifests"},
  };
  for (const auto& [arguments, message] : cases) {
    const ProgramResult result = RunSimulate(arguments);
    EXPECT_EQ(result.status, kExitBadInput) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace muster
