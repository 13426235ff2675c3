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

namespace muster {
namespace {

void ExpectEachPasses(const std::string& topic) {
  const std::string path = "tests/engine/scenarios/" + topic + ".yaml";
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

TEST(ShortScenarios, Gangs) { ExpectEachPasses("gangs"); }
TEST(ShortScenarios, Preemption) { ExpectEachPasses("preemption"); }
TEST(ShortScenarios, Queues) { ExpectEachPasses("queues"); }
TEST(ShortScenarios, Reservations) { ExpectEachPasses("reservations"); }

}  // namespace
}  // namespace muster
