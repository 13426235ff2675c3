#include "simulator/scenario.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "objects/config.h"
#include "objects/fields.h"
#include "objects/workloads/described_kinds.h"
#include "simulator/manifest.h"
#include "simulator/scenario/expectations.h"
#include "simulator/scenario/names.h"
#include "simulator/scenario/run.h"
#include "simulator/scenario/shorthand.h"

namespace muster {
namespace {

using Play = std::function<void(ScenarioRun&)>;
using StepReader = std::function<Play(const Json&)>;

StepReader ApplyStep(std::vector<std::string> (*expand)(const Json&)) {
  return [expand](const Json& value) -> Play {
    std::vector<std::string> manifests;
    JsonParser parser;
    for (const Json& entry : OneOrMany(value)) {
      for (std::string& manifest : expand(entry)) {
        const Json json = parser.Parse(ResolveTimes(manifest, std::chrono::sys_days(std::chrono::days(10'000))));
        try {
          ReadManifest(json);
        } catch (const FieldError& error) {
          entry.Fail(error.Describe(json));
        }
        manifests.push_back(std::move(manifest));
      }
    }
    return [manifests = std::move(manifests)](ScenarioRun& run) {
      for (const std::string& manifest : manifests) run.Apply(manifest);
    };
  };
}

using ObjectAction = std::function<void(ScenarioRun&, const ObjectRef&)>;

Play ForEachObject(std::vector<std::string> names, ObjectAction action) {
  return [names = std::move(names), action = std::move(action)](ScenarioRun& run) {
    for (const std::string& name : names) {
      for (const std::string& each : name.ends_with('*') ? run.PodPaths({name}) : std::vector{name})
        action(run, run.Resolve(each));
    }
  };
}

StepReader ObjectStep(const ObjectAction& action) {
  return [action](const Json& value) { return ForEachObject(ReadNames(value), action); };
}

ObjectAction Patching(std::string patch) {
  return [patch = std::move(patch)](ScenarioRun& run, const ObjectRef& object) { run.Patch(object, patch); };
}

StepReader CordonStep(bool cordoned) {
  return [cordoned](const Json& value) {
    std::vector<std::string> names = ReadNames(value);
    for (std::string& name : names) name.insert(0, "Node/");
    return ForEachObject(std::move(names), Patching(fmt::format(R"({{"spec":{{"unschedulable":{}}}}})", cordoned)));
  };
}

StepReader SlowStep(Slowness what, bool slow) {
  return ObjectStep([=](ScenarioRun& run, const ObjectRef& pod) { run.world().SetSlow(pod.Path(), what, slow); });
}

// A mapping from names to what to do with each.
StepReader MappingStep(ObjectAction (*read)(const Json&)) {
  return [read](const Json& value) -> Play {
    std::vector<Play> parts;
    for (const auto& [names, detail] : value.Fields())
      parts.push_back(ForEachObject(SplitNames(names, detail), read(detail)));
    return [parts = std::move(parts)](ScenarioRun& run) {
      for (const Play& part : parts) part(run);
    };
  };
}

ObjectAction ReadPatchAction(const Json& patch) {
  if (patch.Fields().empty()) patch.Fail("expected a merge patch");
  return Patching(patch.Dump());
}

ObjectAction ReadBindFault(const Json& value) {
  using enum BindFault;
  const BindFault fault = ReadChoice(
      value, kNone, {{"accept", kNone}, {"refuse", kRefuse}, {"loseRequest", kLoseRequest}, {"loseReply", kLoseReply}});
  return [fault](ScenarioRun& run, const ObjectRef& pod) { run.world().SetBindFault(pod.Path(), fault); };
}

Play ReadWatchesStep(const Json& value) {
  const bool broken = ReadChoice(value, false, {{"break", true}, {"relist", false}});
  return [broken](ScenarioRun& run) { run.world().SetWatchesBroken(broken); };
}

Play ReadRestartStep(const Json& value) {
  ReadChoice(value, true, {{"scheduler", true}});
  return [](ScenarioRun& run) { run.world().RestartScheduler(); };
}

Play ReadWaitStep(const Json& value) {
  return [duration = *ReadDuration(value)](ScenarioRun& run) { run.Wait(duration); };
}

// Waits, and fails if the scheduler does anything that leaves an event.
Play ReadQuietStep(const Json& value) {
  return [duration = *ReadDuration(value)](ScenarioRun& run) {
    run.Wait(run.world().pace().settle);
    const size_t before = run.world().Events().size();
    run.Wait(duration);
    const std::vector<ClusterEvent> events = run.world().Events();
    if (events.size() <= before) return;
    run.failures.push_back(fmt::format("expected no event, found {}, such as {} on {}: {}", events.size() - before,
                                       events.back().reason, events.back().about.Path(), events.back().message));
  };
}

Play ReadExpectStep(const Json& value) {
  return [expectation = ReadExpectation(value)](ScenarioRun& run) { run.Expect(expectation); };
}

Play ReadAlwaysStep(const Json& value) {
  return [expectation = ReadExpectation(value)](ScenarioRun& run) { run.Always(expectation); };
}

const std::map<std::string_view, StepReader>& StepReaders() {
  static const std::map<std::string_view, StepReader> readers = {
      {"apply", ApplyStep(ExpandCopies)},
      {"nodes", ApplyStep(ExpandNodeShorthand)},
      {"pods", ApplyStep(ExpandPodShorthand)},
      {"patch", MappingStep(ReadPatchAction)},
      {"delete", ObjectStep([](ScenarioRun& run, const ObjectRef& object) { run.Delete(object); })},
      {"succeed", ObjectStep(Patching(R"({"status":{"phase":"Succeeded"}})"))},
      {"fail", ObjectStep(Patching(R"({"status":{"phase":"Failed"}})"))},
      {"cordon", CordonStep(true)},
      {"uncordon", CordonStep(false)},
      {"slowToStart", SlowStep(Slowness::kToBecomeReady, true)},
      {"ready", SlowStep(Slowness::kToBecomeReady, false)},
      {"slowToStop", SlowStep(Slowness::kToStop, true)},
      {"stop", SlowStep(Slowness::kToStop, false)},
      {"restart", ReadRestartStep},
      {"binds", MappingStep(ReadBindFault)},
      {"watches", ReadWatchesStep},
      {"wait", ReadWaitStep},
      {"quiet", ReadQuietStep},
      {"expect", ReadExpectStep},
      {"always", ReadAlwaysStep},
  };
  return readers;
}

void ReadScenarioSettings(const Json& settings, Scenario& scenario) {
  if (settings) {
    scenario.config = settings.Dump();
    scenario.settings = ReadSettings(settings);
    DescribeKinds(scenario.settings.kinds);
  }
  scenario.scheduler_names = scenario.settings.scheduler_names;
}

void ReadSteps(const Json& steps, Scenario& scenario) {
  for (const Json& step : steps.Items()) {
    std::vector<Play> plays = ReadByKey(step, StepReaders());
    const auto fields = step.Fields();
    for (size_t i = 0; i < plays.size(); ++i) {
      const auto& [key, value] = fields[i];
      scenario.steps.push_back({value, key == "expect" || key == "quiet", std::move(plays[i])});
      if ((key == "binds" || key == "watches") && scenario.simulator_only.empty())
        scenario.simulator_only = "it injects faults";
    }
  }
  if (std::ranges::none_of(scenario.steps, &Scenario::Step::expects)) steps.Fail("no step expects anything");
}

}  // namespace

bool IsScenario(const Document& document) {
  const Json root = document.root();
  return root.type() == Json::Type::kObject && !root["apiVersion"] && root["kind"].Dump() == R"("Scenario")";
}

Scenario ReadScenario(const Document& document) {
  Scenario scenario{.document = document};
  const Json root = document.root();
  try {
    if (!IsScenario(document)) root.Fail("expected `kind: Scenario`, with no apiVersion");
    RefuseUnknownKeys(root, {"kind", "description", "simulatorOnly", "settings", "anchors", "steps"});
    scenario.description = root["description"].String();
    scenario.simulator_only = root["simulatorOnly"].String();
    ReadScenarioSettings(root["settings"], scenario);
    ReadSteps(Required(root, "steps"), scenario);
  } catch (const FieldError& error) {
    document.Fail(error);
  }
  return scenario;
}

Scenario LoadScenario(const std::string& path) {
  const std::vector<Document> documents = ParseDocuments(ReadTextFile(path), path);
  if (documents.size() != 1)
    throw InputError(fmt::format("{}: expected one scenario, found {} documents", path, documents.size()));
  return ReadScenario(documents.front());
}

std::vector<ExpectationResult> RunScenario(const Scenario& scenario, World& world) {
  DescribeKinds(scenario.settings.kinds);  // Another scenario may have been read since.
  ScenarioRun run(world);
  std::vector<ExpectationResult> results;
  for (const Scenario::Step& step : scenario.steps) {
    try {
      step.play(run);
      run.Observe();
    } catch (const std::runtime_error& error) {
      run.failures.emplace_back(error.what());
    }
    if (step.expects || !run.failures.empty()) results.push_back({scenario.document.Where(step.source), run.failures});
    if (!run.failures.empty()) break;
  }
  return results;
}

}  // namespace muster
