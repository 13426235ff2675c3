#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/document.h"
#include "model/settings.h"
#include "simulator/world.h"

namespace muster {

class ScenarioRun;

// Manifests, events and expectations, in order. docs/simulator.md describes the file.
struct Scenario {
  struct Step {
    Json source;  // In `document`.
    bool expects = false;
    std::function<void(ScenarioRun&)> play;
  };

  Document document;
  std::string description;
  // Why it cannot run on a real cluster; empty if it can.
  std::string simulator_only;
  // For `muster run`: the text of a --config file (empty for none), and each --scheduler-name.
  std::string config;
  std::vector<std::string> scheduler_names;
  // The same, for the simulator.
  Settings settings;
  std::vector<Step> steps;
};

// The outcome of one step that expects something.
struct ExpectationResult {
  std::string where;                  // `file:line:column`.
  std::vector<std::string> failures;  // Empty if it was met.
};

bool IsScenario(const Document& document);
// These throw InputError.
Scenario ReadScenario(const Document& document);
Scenario LoadScenario(const std::string& path);

// Plays the steps, and the controllers of the workloads that they apply, in a world that starts empty and whose
// scheduler has the scenario's settings. Stops at the first expectation that is not met.
std::vector<ExpectationResult> RunScenario(const Scenario& scenario, World& world);

}  // namespace muster
