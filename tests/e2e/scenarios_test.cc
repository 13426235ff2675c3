// The files of tests/scenarios, which the simulator also runs, against the real API server.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "tests/e2e/real_world.h"

namespace muster {
namespace {

const std::filesystem::path& ScenarioFolder() {
  static const std::filesystem::path folder = "tests/scenarios";
  return folder;
}

std::vector<std::string> ScenarioFiles() {
  std::vector<std::string> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(ScenarioFolder(), absent)) {
    if (entry.path().extension() == ".yaml") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string ScenarioTestName(const testing::TestParamInfo<std::string>& info) {
  std::string name = std::filesystem::path(info.param).lexically_relative(ScenarioFolder()).replace_extension();
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

class RealScenario : public ClusterTest, public testing::WithParamInterface<std::string> {};

TEST_P(RealScenario, MeetsItsExpectations) {
  const Scenario scenario = LoadScenario(GetParam());
  if (!scenario.simulator_only.empty()) GTEST_SKIP() << scenario.simulator_only;
  RealWorld world(*this, scenario);
  const std::vector<ExpectationResult> results = RunScenario(scenario, world);
  EXPECT_FALSE(results.empty()) << "it expects nothing";
  for (const ExpectationResult& result : results) {
    EXPECT_TRUE(result.failures.empty()) << fmt::format("{}: {}", result.where, fmt::join(result.failures, "\n"));
  }
}

INSTANTIATE_TEST_SUITE_P(File, RealScenario, testing::ValuesIn(ScenarioFiles()), ScenarioTestName);

}  // namespace
}  // namespace muster
