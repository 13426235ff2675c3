#include "cli/simulate_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <set>
#include <thread>

#include "formats/document.h"
#include "formats/table.h"
#include "model/resources.h"
#include "objects/config.h"
#include "simulator/report/provenance.h"
#include "simulator/report/report_file.h"
#include "simulator/traces/comparison.h"
#include "simulator/traces/empty_cluster.h"
#include "simulator/traces/reading.h"
#include "simulator/traces/similar_names.h"
#include "simulator/traces/sizes.h"

namespace muster {
namespace {

// A single run of no more pods than this lists them.
constexpr size_t kMostListedPods = 200;
constexpr size_t kMostSizes = 32;

void CheckTraceOptions(const TraceOptions& options) {
  const auto require = [](bool holds, std::string_view message) {
    if (!holds) throw InputError(std::string(message));
  };
  const auto within = [&](std::string_view flag, double value, double least, double most) {
    require(value >= least && value <= most, fmt::format("{}: expected {} to {}, found {}", flag, least, most, value));
  };
  const TraceOptions defaults;
  within("--gpus-per-node", options.gpus_per_node, 0, kMaxGpusPerNode);
  within("--load", options.load, 0, 1000);
  within("--seeds", options.seeds, 1, 1000);
  within("--declared-factor", options.declared_factor, 0, 1000);
  within("--estimate-every", options.estimate_every, 0, 1'000'000);
  within("--fault-fleet", options.fault_fleet, 0, kMaxTraceNodes);
  require(!options.pods.empty(), "give the list of jobs with --pods CSV");
  require(options.nodes.empty() != options.node_counts.empty(),
          "give the cluster with either --nodes CSV or --node-count N");
  require(options.nodes.empty() || (options.gpus_per_node == defaults.gpus_per_node && options.cpu_per_node.empty() &&
                                    options.memory_per_node.empty()),
          "--gpus-per-node, --cpu-per-node and --memory-per-node go with --node-count, not with --nodes");
  require(options.fill || (!options.shuffle && options.load == 0 && options.seeds == 1),
          "--shuffle, --load and --seeds go with --fill");
  require(options.seeds == 1 || options.shuffle || options.load > 0,
          "--seeds: every run is the same without --shuffle or --load");
  require(!options.fill || (options.faults.empty() && options.declared_factor == 0 &&
                            options.checkpoint_interval == defaults.checkpoint_interval),
          "--faults, --declared-factor and --checkpoint-interval do not go with --fill, in which no time passes");
  require(!options.fill || options.queue_files.empty(), "manifests do not go with --fill, which knows no queues");
  require(!options.fill || options.date_order.empty(), "--date-order does not go with --fill, which reads no dates");
  require(options.restart_delay == Duration{0} || !options.faults.empty(), "--restart-delay goes with --faults");
  require(options.estimate_every == 0 || !options.fill,
          "--estimate-every does not go with --fill, in which nothing waits");
  require(options.fault_fleet == 0 || !options.faults.empty(), "--fault-fleet goes with --faults");
  require(options.node_columns.empty() || !options.nodes.empty(), "--node-column goes with --nodes");
}

std::vector<TracePolicy> ChosenPolicies(const TraceOptions& options) {
  std::vector<TracePolicy> offered = TracePolicies();
  // Nothing waits in a fill.
  if (options.fill) std::erase_if(offered, [](const TracePolicy& p) { return !p.queues_and_holds; });
  if (options.policies.empty()) return {offered.front()};
  std::vector<TracePolicy> chosen;
  const auto choose = [&](const TracePolicy& policy) {
    if (std::ranges::count(chosen, policy.name, &TracePolicy::name) == 0) chosen.push_back(policy);
  };
  for (const std::string& list : options.policies) {
    std::vector<std::string> names;
    for (const std::string& name : boost::split(names, list, boost::is_any_of(","))) {
      if (name == "all") {
        std::ranges::for_each(offered, choose);
        continue;
      }
      const auto policy = std::ranges::find(offered, name, &TracePolicy::name);
      if (policy == offered.end()) {
        std::string choices;
        for (const TracePolicy& each : offered) choices += each.name + ", ";
        throw InputError(fmt::format("--policy: expected {}or all{}, found \"{}\"", choices,
                                     options.fill ? " with --fill" : "", name));
      }
      choose(*policy);
    }
  }
  return chosen;
}

std::vector<int> ChosenNodeCounts(const TraceOptions& options) {
  std::vector<int> counts;
  for (const std::string& list : options.node_counts) {
    std::vector<std::string> items;
    for (std::string& item : boost::split(items, list, boost::is_any_of(","))) {
      boost::trim(item);
      int count = 0;
      const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), count);
      // Whoever writes 1,024 does not mean 1 and 24.
      const bool groups_digits = items.size() > 1 && item.starts_with('0');
      if (error != std::errc() || end != item.data() + item.size() || count < 1 || count > kMaxTraceNodes ||
          groups_digits) {
        throw InputError(fmt::format("--node-count: expected 1 to {}, or a list of sizes such as 16,24, found \"{}\"",
                                     kMaxTraceNodes, list));
      }
      if (std::ranges::count(counts, count) == 0) counts.push_back(count);
    }
  }
  if (counts.size() > kMostSizes) throw InputError(fmt::format("--node-count: give at most {} sizes", kMostSizes));
  if (counts.size() > 1 && (options.topology == "-" || options.faults == "-")) {
    throw InputError("--topology and --faults are read once for each size, so they cannot be standard input");
  }
  return counts;
}

std::vector<TraceNode> UniformNodes(const TraceOptions& options, int count) {
  const auto amount = [](std::string_view resource, const std::string& text) {
    const std::optional<int64_t> parsed = text.empty() ? kAmple : ParseAmount(resource, text);
    // No node has less than a mebibyte, so such a number lacks its unit.
    const bool is_memory = resource == kMemory;
    if (parsed && *parsed >= (is_memory ? 1 << 20 : 1)) return *parsed;
    throw InputError(fmt::format("--{}-per-node: expected {}, found \"{}\"", resource,
                                 is_memory ? "a quantity with a unit, such as 512Gi" : "a number of cores", text));
  };
  std::vector<TraceNode> nodes(count, {.cpu = amount(kCpu, options.cpu_per_node),
                                       .memory = amount(kMemory, options.memory_per_node),
                                       .gpus = options.gpus_per_node});
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i].name = fmt::format("node-{}", i);
  return nodes;
}

std::vector<TraceSize> LoadSizes(const TraceOptions& options, const TraceNotes& note) {
  std::vector<TraceSize> sizes;
  for (int count : ChosenNodeCounts(options)) sizes.push_back({.nodes = UniformNodes(options, count)});
  if (sizes.empty()) sizes.push_back({.nodes = ReadTraceNodes(options.nodes, options.node_columns, note)});
  return sizes;
}

void LoadSwitchesAndFaults(const TraceOptions& options, std::vector<TraceSize>& sizes, const TraceNotes& note) {
  for (TraceSize& size : sizes) {
    if (!options.topology.empty()) ReadSwitches(options.topology, size.nodes, note);
    if (!options.faults.empty())
      size.faults = ReadNodeFaults(options.faults, size.nodes, options.fault_fleet, options.seed, note);
  }
}

// The jobs and their queues, which are the same for any number of such nodes.
Trace LoadWork(const TraceOptions& options, const std::vector<TraceNode>& nodes, const TraceNotes& note) {
  std::set<std::string> models;
  for (const TraceNode& node : nodes) models.insert(node.model);
  models.erase("");
  JobReading reading{.mappings = options.pod_columns,
                     .timed = !options.fill,
                     .node_gpus = std::ranges::max(nodes, {}, &TraceNode::gpus).gpus,
                     .node_models = {models.begin(), models.end()}};
  if (!options.date_order.empty()) {
    reading.date_order = options.date_order == "day-first" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  Trace trace = ReadTraceJobs(options.pods, reading, note);
  EmptyCluster(nodes).NoteMissingModels(trace.jobs, note);
  if (!options.queue_files.empty()) trace.queues = ReadTraceQueues(options.queue_files, trace.jobs, note);
  NoteSimilarNames(trace, note);
  return trace;
}

// A flag takes its target's value for its default, so declaring the flags on `options` spells out every one of them.
std::vector<RunReport::Setting> ChangedFlags(TraceOptions options, const std::string& config) {
  TraceOptions defaults;
  Flags usual;
  Flags given;
  AddTraceFlags(usual, defaults);
  AddTraceFlags(given, options);
  std::vector<RunReport::Setting> changed;
  for (size_t i = 0; i < given.all().size(); ++i) {
    const Flag& flag = given.all()[i];
    const std::string& usual_value = usual.all()[i].default_value;
    if (flag.default_value == usual_value) continue;
    const std::string value = flag.default_value.empty() ? "0" : flag.default_value;
    changed.push_back({flag.names, flag.takes == Flag::Takes::kSwitch ? "" : value, usual_value});
  }
  if (!config.empty()) changed.push_back({"--config", config});
  return changed;
}

// Progress is printed by a thread of its own, so that it shows however long one step of the engine takes.
RunReport CompareWithProgress(Trace trace, std::vector<TraceSize> sizes, const Comparison& comparison, bool fill) {
  std::atomic<double> done = 0;
  const std::jthread printer([&done](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, std::chrono::seconds(5), [&] { return stop.stop_requested(); })) {
      std::fputs(fmt::format("simulating: {:.0f}% done\n", 100 * done.load()).c_str(), stderr);
    }
  });
  const RunProgress progress = [&done](double part) { done.store(part, std::memory_order_relaxed); };
  const CompareOnTrace compare = [&](Trace sized, const RunProgress& part) {
    return fill ? CompareFills(sized, comparison, part) : CompareReplays(std::move(sized), comparison, part);
  };
  return CompareSizes(std::move(trace), std::move(sizes), compare, progress);
}

}  // namespace

void AddTraceFlags(Flags& flags, TraceOptions& options) {
  flags.Add("--pods", options.pods, "A list of pods or jobs to run in place of manifests, or what sacct -P prints")
      .ValueName("CSV");
  flags.Add("--nodes", options.nodes, "The nodes to run them on").ValueName("CSV");
  flags.Add("--pod-column", options.pod_columns, "Which column of --pods holds a field (repeatable)")
      .ValueName("FIELD=HEADING");
  flags.Add("--node-column", options.node_columns, "The same for --nodes").ValueName("FIELD=HEADING");
  flags.Add("--date-order", options.date_order, "How to read 1/2/2025 in --pods (default: as its other dates show)")
      .OneOf({"day-first", "month-first"});
  flags.Add("--node-count", options.node_counts, "A cluster of equal nodes, in place of --nodes; 16,24 compares sizes")
      .ValueName("LIST");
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
  flags.Add("--restart-delay", options.restart_delay, "How long after a fault a job's new pods come");
  flags.Add("--estimate-every", options.estimate_every,
            "Estimate the start of every Nth job that waits, and report the error");
  flags.Add("--checkpoint-interval", options.checkpoint_interval, "How often jobs save their work; 0 for never");
}

void SimulateTrace(const TraceOptions& options, const std::string& output, const std::string& config,
                   const std::vector<std::string>& arguments) {
  // Read once, as it may be a pipe.
  const std::string config_text = config.empty() ? "" : ReadTextFile(config);
  const Settings settings = ParseSettings(config_text, config);
  CheckTraceOptions(options);
  const Comparison comparison{.policies = ChosenPolicies(options),
                              .settings = settings,
                              .seed = static_cast<uint64_t>(options.seed),
                              .runs = options.seeds,
                              .shuffle = options.shuffle,
                              .load = options.load,
                              .declared_factor = options.declared_factor,
                              .checkpoint_interval = options.checkpoint_interval,
                              .restart_delay = options.restart_delay,
                              .estimate_every = options.estimate_every};
  std::optional<ReportFile> page;
  if (!options.report.empty()) {
    std::vector<std::string> inputs = {options.pods, options.nodes, options.topology, options.faults, config};
    inputs.insert(inputs.end(), options.queue_files.begin(), options.queue_files.end());
    page.emplace(options.report, inputs);
  }
  std::vector<std::string> notes;
  const TraceNotes note = [&notes](const std::string& text) {
    // Several sizes may give the same one.
    if (std::ranges::count(notes, text) == 0) fmt::print(stderr, "note: {}\n", Printable(notes.emplace_back(text)));
  };
  std::vector<TraceSize> sizes = LoadSizes(options, note);
  Trace trace = LoadWork(options, sizes.front().nodes, note);
  LoadSwitchesAndFaults(options, sizes, note);
  for (const TracePolicy& policy : comparison.policies) {
    if (trace.queues.empty() || policy.queues_and_holds) continue;
    note(fmt::format("{} knows no queues, so the manifests do not apply to it", policy.name));
  }

  RunReport report = CompareWithProgress(std::move(trace), std::move(sizes), comparison, options.fill);
  std::ranges::for_each(report.provenance.notes, note);
  report.provenance = {.version = "muster " MUSTER_VERSION,
                       .command = CommandForShell("muster", arguments),
                       .flags = ChangedFlags(options, config),
                       .config = SettingsInConfig(config_text, config),
                       .notes = std::move(notes)};
  if (page) page->Write(ReportAsHtml(report));
  if (output != "table") return fmt::print("{}", output == "json" ? ReportAsJson(report) : ReportAsHtml(report));
  const bool one_run = comparison.policies.size() == 1 && comparison.runs == 1 && report.sizes.empty();
  if (one_run && report.outcome.placements.size() + report.outcome.pending.size() <= kMostListedPods) {
    fmt::print("{}\n", OutcomeAsTables(report.outcome));
  }
  fmt::print("{}", ReportAsTables(report));
}

}  // namespace muster
