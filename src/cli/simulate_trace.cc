#include "cli/simulate_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>

#include "formats/document.h"
#include "model/resources.h"
#include "simulator/traces/comparison.h"
#include "simulator/traces/reading.h"

namespace muster {
namespace {

// A single run of no more pods than this lists them.
constexpr size_t kMostListedPods = 200;

void CheckTraceOptions(const TraceOptions& options) {
  const auto require = [](bool holds, std::string_view message) {
    if (!holds) throw InputError(std::string(message));
  };
  const auto within = [&](std::string_view flag, double value, double least, double most) {
    require(value >= least && value <= most, fmt::format("{}: expected {} to {}, found {}", flag, least, most, value));
  };
  const TraceOptions defaults;
  within("--node-count", options.node_count, 0, kMaxTraceNodes);
  within("--gpus-per-node", options.gpus_per_node, 0, kMaxGpusPerNode);
  within("--load", options.load, 0, 1000);
  within("--seeds", options.seeds, 1, 1000);
  within("--declared-factor", options.declared_factor, 0, 1000);
  within("--fault-fleet", options.fault_fleet, 0, kMaxTraceNodes);
  require(!options.pods.empty(), "give the list of jobs with --pods CSV");
  require(options.nodes.empty() != (options.node_count == 0),
          "give the cluster with either --nodes CSV or --node-count N");
  require(options.nodes.empty() || (options.gpus_per_node == defaults.gpus_per_node && options.cpu_per_node.empty() &&
                                    options.memory_per_node.empty()),
          "--gpus-per-node, --cpu-per-node and --memory-per-node go with --node-count, not with --nodes");
  require(options.fill || (!options.shuffle && options.load == 0 && options.seeds == 1),
          "--shuffle, --load and --seeds go with --fill");
  require(options.seeds == 1 || options.shuffle || options.load > 0,
          "--seeds: every run is the same without --shuffle or --load");
  require(!options.fill || (options.faults.empty() && options.declared_factor == 0),
          "--faults and --declared-factor do not go with --fill, in which no time passes");
}

std::vector<TracePolicy> ChosenPolicies(const TraceOptions& options) {
  std::vector<TracePolicy> offered = TracePolicies();
  // Nothing waits in a fill.
  if (options.fill)
    std::erase_if(offered, [](const TracePolicy& p) { return p.waiting != TracePolicy::Waiting::kMuster; });
  if (options.policies.empty()) return {offered.front()};
  std::vector<TracePolicy> chosen;
  for (const std::string& list : options.policies) {
    std::vector<std::string> names;
    for (const std::string& name : boost::split(names, list, boost::is_any_of(","))) {
      if (name == "all") return offered;
      const auto policy = std::ranges::find(offered, name, &TracePolicy::name);
      if (policy == offered.end()) {
        std::string choices;
        for (const TracePolicy& each : offered) choices += each.name + ", ";
        throw InputError(fmt::format("--policy: expected {}or all{}, found \"{}\"", choices,
                                     options.fill ? " with --fill" : "", name));
      }
      if (std::ranges::count(chosen, name, &TracePolicy::name) == 0) chosen.push_back(*policy);
    }
  }
  return chosen;
}

std::vector<TraceNode> UniformNodes(const TraceOptions& options) {
  const auto amount = [](std::string_view resource, const std::string& text) {
    const std::optional<int64_t> parsed = text.empty() ? kAmple : ParseAmount(resource, text);
    if (parsed && *parsed > 0) return *parsed;
    throw InputError(
        fmt::format("--{}-per-node: expected a quantity such as 96 or 512Gi, found \"{}\"", resource, text));
  };
  std::vector<TraceNode> nodes(options.node_count, {.cpu = amount(kCpu, options.cpu_per_node),
                                                    .memory = amount(kMemory, options.memory_per_node),
                                                    .gpus = options.gpus_per_node});
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i].name = fmt::format("node-{}", i);
  return nodes;
}

Trace LoadTrace(const TraceOptions& options) {
  Trace trace{.nodes =
                  options.nodes.empty() ? UniformNodes(options) : ReadTraceNodes(options.nodes, options.node_columns)};
  trace.jobs = ReadTraceJobs(options.pods, {.mappings = options.pod_columns,
                                            .timed = !options.fill,
                                            .node_gpus = std::ranges::max(trace.nodes, {}, &TraceNode::gpus).gpus});
  if (!options.topology.empty()) ReadSwitches(options.topology, trace.nodes);
  if (!options.faults.empty())
    trace.faults = ReadNodeFaults(options.faults, trace.nodes, options.fault_fleet, options.seed);
  if (options.declared_factor == 0) return trace;
  for (TraceJob& job : trace.jobs) job.declared = std::chrono::ceil<Duration>(job.duration * options.declared_factor);
  return trace;
}

RunProgress ProgressOnStderr() {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kInterval{5};
  return [next = Clock::now() + kInterval](double done) mutable {
    if (Clock::now() < next) return;
    next = Clock::now() + kInterval;
    fmt::print(stderr, "simulating: {:.0f}% done\n", 100 * done);
  };
}

}  // namespace

void AddTraceFlags(Flags& flags, TraceOptions& options) {
  flags.Add("--pods", options.pods, "A list of pods or jobs to run in place of manifests").ValueName("CSV");
  flags.Add("--nodes", options.nodes, "The nodes to run them on").ValueName("CSV");
  flags.Add("--pod-column", options.pod_columns, "Which column of --pods holds a field (repeatable)")
      .ValueName("FIELD=HEADING");
  flags.Add("--node-column", options.node_columns, "The same for --nodes").ValueName("FIELD=HEADING");
  flags.Add("--node-count", options.node_count, "A cluster of equal nodes, in place of --nodes");
  flags.Add("--gpus-per-node", options.gpus_per_node, "For --node-count");
  flags.Add("--cpu-per-node", options.cpu_per_node, "For --node-count (default: ample)").ValueName("QUANTITY");
  flags.Add("--memory-per-node", options.memory_per_node, "For --node-count (default: ample)").ValueName("QUANTITY");
  flags.Add("--topology", options.topology, "The switches above each host").ValueName("CSV");
  flags.Add("--policy", options.policies, "To compare: muster (default), spread, best-fit, fgd, fifo, greedy, or all")
      .ValueName("LIST");
  flags.Add("--report", options.report, "Also write the result as an HTML page with charts").ValueName("FILE");
  flags.Add("--seed", options.seed, "Decides every random choice");
  flags.Add("--fill", options.fill, "Offer the pods in file order, one at a time; nothing ends or is retried");
  flags.Add("--shuffle", options.shuffle, "For --fill: shuffle the pods and the nodes");
  flags.Add("--load", options.load, "For --fill: draw or drop pods until they ask for this much of the GPUs")
      .ValueName("PERCENT");
  flags.Add("--seeds", options.seeds, "For --fill: average this many runs");
  flags.Add("--declared-factor", options.declared_factor, "Jobs declare a max-runtime of their true one times this");
  flags.Add("--faults", options.faults, "Node faults to replay").ValueName("JSON");
  flags.Add("--fault-fleet", options.fault_fleet, "How many servers --faults was recorded on, sound ones included");
  flags.Add("--checkpoint-interval", options.checkpoint_interval, "How often jobs save their work; 0 for never");
}

void SimulateTrace(const TraceOptions& options, const Settings& settings, const std::string& output) {
  CheckTraceOptions(options);
  Comparison comparison{.policies = ChosenPolicies(options),
                        .settings = settings,
                        .seed = static_cast<uint64_t>(options.seed),
                        .runs = options.seeds,
                        .shuffle = options.shuffle,
                        .load = options.load,
                        .checkpoint_interval = options.checkpoint_interval};
  // A trace's pods name no scheduler, and its nodes are in no pool.
  comparison.settings.scheduler_names = Settings{}.scheduler_names;
  comparison.settings.node_pool = {};
  const Trace trace = LoadTrace(options);
  std::ofstream page;
  const auto check_page = [&] {
    if (!page) throw InputError(fmt::format("--report: {}: {}", options.report, std::strerror(errno)));
  };
  if (!options.report.empty()) page.open(options.report);
  check_page();

  const RunReport report = (options.fill ? CompareFills : CompareReplays)(trace, comparison, ProgressOnStderr());
  if (page.is_open()) page << ReportAsHtml(report) << std::flush;
  check_page();
  if (output != "table") return fmt::print("{}", output == "json" ? ReportAsJson(report) : ReportAsHtml(report));
  const bool one_run = comparison.policies.size() == 1 && comparison.runs == 1;
  if (one_run && report.outcome.placements.size() + report.outcome.pending.size() <= kMostListedPods) {
    fmt::print("{}\n", OutcomeAsTables(report.outcome));
  }
  fmt::print("{}", ReportAsTables(report));
}

}  // namespace muster
