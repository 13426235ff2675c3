#include "simulator/scenario.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "simulator/simulated_world.h"

namespace muster {
namespace {

using testing::HasSubstr;

// a and b are bound to different nodes, v was evicted for b, and c waits.
constexpr const char* kOpening = R"(kind: Scenario
steps:
- nodes: {name: n1..2}
- apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}}
- pods: [{name: a, gpus: 8, node: n1, priority: 9, queue: q}, {name: v, gpus: 8, node: n2}]
- {pods: [{name: b, gpus: 8, priority: 9}, {name: c, gpus: 8}], wait: 1m}
)";

Scenario ScenarioEndingWith(const std::string& steps) {
  return ReadScenario(ParseDocuments(kOpening + steps, "f").at(0));
}

std::string FirstFailure(const std::string& steps) {
  const Scenario scenario = ScenarioEndingWith(steps);
  SimulatedWorld world({.settings = scenario.settings});
  const ExpectationResult last = RunScenario(scenario, world).back();
  return last.failures.empty() ? "" : last.failures.front();
}

TEST(Scenario, EachExpectationCanPassAndCanFail) {
  const std::pair<std::string, std::string> cases[] = {
      {"bound: a b", "bound: c"},
      {"bound: {a: n1..2}", "bound: {a: n2}"},
      {"bound: a*", "bound: nobody*"},
      {"pending: c", "pending: a"},
      {"pending: {c: [gpu, '!zebra']}", "pending: {c: zebra}"},
      {"unbound: c", "pending: {c: '!gpu'}"},
      {"absent: v", "absent: a"},
      {"neverBound: c", "neverBound: v"},
      {"unbound: c", "neverBound: mistyped"},
      {"nominated: {c: []}", "nominated: {c: n1}"},
      {"differentNodes: a b", "sameNode: a b"},
      {"sameNode: a a", "differentNodes: a a"},
      {"evicted: v", "evicted: []"},
      {"evictedOneOf: [a, v]", "evictedOneOf: [a, v v]"},
      {"count: {a b c v: {bound: 2, pending: 1, evicted: 1, nodes: 2, gpus: 16}}",
       "count: {a b: {gpus: {atMost: 15}}}"},
      {"events: {b: {reason: Scheduled, count: 1}}", "events: {c: {reason: Scheduled}}"},
      {"status: {Queue/q: {used: {nvidia.com/gpu: 8}}}", "status: {Queue/q: {used: {nvidia.com/gpu: 7}}}"},
      {"status: {Queue/q: {runningGangs: 1}}", "status: {Queue/q: {mistyped: 1}}"},
  };
  for (const auto& [met, unmet] : cases) {
    EXPECT_EQ(FirstFailure("- expect: {" + met + '}'), "") << met;
    EXPECT_NE(FirstFailure("- expect: {" + unmet + '}'), "") << unmet;
  }
}

TEST(Scenario, AlwaysCatchesAPassingState) {
  EXPECT_THAT(
      FirstFailure("- always: {count: {c: {bound: 0}}}\n- {succeed: a, wait: 5s, delete: c}\n- expect: {absent: c}"),
      HasSubstr("`always` was broken"));
}

TEST(Scenario, QuietCatchesAnEvent) {
  EXPECT_EQ(FirstFailure("- quiet: 1m"), "");
  // In that time c starves, and gets a hold.
  EXPECT_THAT(FirstFailure("- quiet: 3h"), HasSubstr("expected no event"));
}

TEST(Scenario, FaultsMarkItAsForTheSimulatorOnly) {
  EXPECT_EQ(ScenarioEndingWith("- expect: {bound: a}").simulator_only, "");
  EXPECT_NE(ScenarioEndingWith("- {watches: break, expect: {bound: a}}").simulator_only, "");
}

TEST(Scenario, MistakesAreRefusedBeforeItRuns) {
  const std::pair<const char*, const char*> cases[] = {
      {"- wait: 1s", "no step expects anything"},
      {"- expect: {bond: a}", "f:7:18: "},
      {"- expect: {bound: }", "expected a value"},
      {"- expect: {bound: a-3..1}", "expected a range"},
      {"- pods: {name: p, gpus: many}", "many"},
      {"- quiet: 1s\nsettings: {gangTimeout: soon}", "f:8:25: settings.gangTimeout"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { ScenarioEndingWith(c.first); }, testing::ThrowsMessage<InputError>(HasSubstr(c.second)))
        << c.first;
  }
}

}  // namespace
}  // namespace muster
