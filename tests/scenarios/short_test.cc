// Each file in tests/engine/scenarios holds several short scenarios, which a real API server would add nothing to.
// slow.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>
#include <string>

#include "formats/document.h"
#include "simulator/scenario.h"
#include "simulator/simulated_world.h"
#include "tests/scenarios/files.h"

namespace muster {
namespace {

class ShortScenarios : public testing::TestWithParam<std::string> {};

TEST_P(ShortScenarios, EachPasses) {
  const std::string path = "tests/engine/scenarios/" + GetParam() + ".yaml";
  std::stringstream text;
  ASSERT_TRUE(text << std::ifstream(path).rdbuf()) << path;
  for (const auto& document : ParseDocuments(text.str(), path)) {
    const Scenario scenario = ReadScenario(document);
    SimulatedWorld world({.settings = scenario.settings});
    for (const ExpectationResult& result : RunScenario(scenario, world)) {
      EXPECT_THAT(result.failures, testing::IsEmpty()) << result.where << ": " << scenario.description;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Simulated, ShortScenarios, testing::ValuesIn(ScenariosIn("tests/engine/scenarios")),
                         ScenarioAsTestName);

}  // namespace
}  // namespace muster
