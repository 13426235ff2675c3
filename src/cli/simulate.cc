#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <memory>
#include <utility>

#include "cli/commands.h"
#include "cli/simulate_trace.h"
#include "formats/table.h"
#include "objects/config.h"
#include "objects/workloads/described_kinds.h"
#include "simulator/outcome.h"
#include "simulator/scenario.h"
#include "simulator/simulated_world.h"

namespace muster {
namespace {

struct SimulateOptions {
  std::vector<std::string> files;
  std::string config;
  std::vector<std::string> scheduler_names;
  std::string ns = "default";
  std::string now;
  std::string output = "table";
  TraceOptions trace;
  std::vector<std::string> arguments;
};

void PrintNotes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "note: {}\n", Printable(note));
}

Time StartTime(const SimulateOptions& options, const Inputs& inputs) {
  if (options.now.empty()) return inputs.latest == Time{} ? kSimulationEpoch : inputs.latest;
  const auto now = ParseTime(options.now);
  if (!now)
    throw InputError(fmt::format("--now: expected a time such as 2025-01-31T09:00:00Z, found \"{}\"", options.now));
  return *now;
}

int SimulateFiles(const SimulateOptions& options, std::vector<Document> documents) {
  Settings settings = options.config.empty() ? Settings{} : ReadSettings(options.config);
  DescribeKinds(settings.kinds);
  const Inputs inputs = GatherInputs(documents, options.ns);
  documents.clear();
  PrintNotes(inputs.notes);
  if (options.scheduler_names.empty()) {
    settings = AnsweringToAll(std::move(settings), inputs);
  } else {
    settings.scheduler_names = options.scheduler_names;
  }
  const Outcome outcome = SimulateManifests(inputs, settings, StartTime(options, inputs));
  PrintNotes(outcome.notes);
  fmt::print("{}", options.output == "json" ? OutcomeAsJson(outcome) : OutcomeAsTables(outcome));
  return kExitSuccess;
}

int PlayScenarios(const SimulateOptions& options, const std::vector<Document>& documents) {
  if (!options.config.empty() || !options.scheduler_names.empty() || !options.now.empty() || options.ns != "default") {
    throw InputError("a scenario has its own settings; give it no flag but --output");
  }
  std::vector<Scenario> scenarios;
  for (const Document& document : documents) {
    if (!IsScenario(document))
      throw InputError(document.Where(document.root()) + ": give either scenarios or manifests, not both");
    scenarios.push_back(ReadScenario(document));
  }
  boost::json::array expectations;
  std::string text;
  size_t failed = 0;
  for (const Scenario& scenario : scenarios) {
    SimulatedWorld world({.settings = scenario.settings});
    for (const auto& [where, failures] : RunScenario(scenario, world)) {
      expectations.push_back(boost::json::object{{"where", where}, {"failures", boost::json::value_from(failures)}});
      text += fmt::format("{:4} {}\n", failures.empty() ? "ok" : "FAIL", Printable(where));
      for (const std::string& failure : failures) text += fmt::format("       {}\n", Printable(failure));
      failed += failures.empty() ? 0 : 1;
    }
  }
  text += fmt::format("{} of {} scenarios passed", scenarios.size() - failed, scenarios.size());
  const boost::json::object report{{"passed", failed == 0}, {"expectations", expectations}};
  fmt::print("{}\n", options.output == "json" ? boost::json::serialize(report) : text);
  return failed == 0 ? kExitSuccess : kExitFailure;
}

int SimulateJobList(const SimulateOptions& options) {
  if (!options.scheduler_names.empty() || !options.now.empty() || options.ns != "default") {
    throw InputError("--scheduler-name, --now and --namespace do not go with a list of jobs (--pods)");
  }
  TraceOptions trace = options.trace;
  trace.queue_files = options.files;
  SimulateTrace(trace, options.output, options.config, options.arguments);
  return kExitSuccess;
}

int Simulate(const SimulateOptions& options) {
  if (options.trace != TraceOptions{}) return SimulateJobList(options);
  if (options.files.empty()) throw InputError("give a FILE of manifests, or --nodes CSV and --pods CSV");
  if (options.output == "html") throw InputError("--output: html is for a list of jobs (--pods)");
  if (options.ns.empty()) throw InputError("--namespace: must not be empty");
  std::vector<Document> documents = ReadDocuments(options.files);
  if (std::ranges::any_of(documents, IsScenario)) return PlayScenarios(options, documents);
  if (documents.empty()) throw InputError(options.files.front() + ":1:1: there is no object to simulate");
  return SimulateFiles(options, std::move(documents));
}

}  // namespace

Command SimulateCommand() {
  const auto options = std::make_shared<SimulateOptions>();
  Command command{
      .name = "simulate",
      .summary =
          "Show what the scheduler would do with manifests or a list of jobs, or play scenarios, without a cluster",
      .run = [options] { return Simulate(*options); },
      .arguments = &options->arguments};
  Flags& flags = command.flags;
  flags
      .Add("FILE", options->files,
           "YAML or JSON files, folders of them, or - for standard input; with --pods, its Queues")
      .ValueName("");
  flags.Add("--config", options->config, "The scheduler's config file").ValueName("FILE");
  flags.Add("--scheduler-name", options->scheduler_names,
            "Place only the pods that name this scheduler (repeatable; default: all)");
  flags.Add("-n,--namespace", options->ns, "For objects that name none");
  flags.Add("--now", options->now, "The time, in RFC 3339 (default: the latest in the input)").ValueName("TIME");
  flags.Add("-o,--output", options->output, "The format of the result").OneOf({"table", "json", "html"});
  AddTraceFlags(flags, options->trace);
  return command;
}

}  // namespace muster
