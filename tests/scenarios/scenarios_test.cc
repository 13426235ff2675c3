#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "simulator/scenario.h"
#include "simulator/simulated_world.h"
#include "tests/scenarios/files.h"

namespace muster {
namespace {

void ExpectPasses(const Scenario& scenario) {
  SimulatedWorld world({.settings = scenario.settings});
  for (const ExpectationResult& result : RunScenario(scenario, world)) {
    EXPECT_THAT(result.failures, testing::IsEmpty()) << result.where;
  }
}

class ScenarioFile : public testing::TestWithParam<std::string> {};

TEST_P(ScenarioFile, Passes) { ExpectPasses(LoadScenario("tests/scenarios/" + GetParam() + ".yaml")); }

INSTANTIATE_TEST_SUITE_P(Simulated, ScenarioFile, testing::ValuesIn(ScenariosIn("tests/scenarios")),
                         ScenarioAsTestName);

TEST(UnequalMembers, FitInEveryOrder) {
  std::array gpus = {2, 3, 5, 6};
  do {
    std::string text = "kind: Scenario\nsteps:\n- nodes: {name: n1..2}\n";
    for (size_t i = 0; i < gpus.size(); ++i)
      text += fmt::format("- pods: {{name: g-{}, gpus: {}, gang: g, min: 4}}\n", i, gpus[i]);
    const auto pod = [&](int count) { return std::ranges::find(gpus, count) - gpus.begin(); };
    text += fmt::format("- expect: {{sameNode: [g-{} g-{}, g-{} g-{}]}}\n", pod(2), pod(6), pod(3), pod(5));
    SCOPED_TRACE(text);
    ExpectPasses(ReadScenario(ParseDocuments(text, "order").at(0)));
  } while (std::ranges::next_permutation(gpus).found);
}

}  // namespace
}  // namespace muster
