#include "simulator/traces/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "formats/document.h"
#include "model/resources.h"
#include "simulator/traces/columns.h"
#include "simulator/traces/draws.h"

namespace muster {
namespace {

constexpr int kMostJobGpus = 1 << 17;

std::vector<Field> WithAmountFields(std::vector<Field> fields) {
  fields.insert(fields.end(), {{"gpus", "gpu", "num_gpu", "num_gpus", "gpu_num", "gpu_count", "ngpus"},
                               {"cpu_milli", "milli_cpu"},
                               {"cpu", "cpus", "cores", "num_cpu", "num_cpus", "cpu_num", "ncpus"},
                               {"memory_mib", "mem_mib"},
                               {"memory_gib", "mem_gib"},
                               {"memory", "mem"}});
  return fields;
}

std::optional<int64_t> CpuInRow(const Columns& file, const Csv::Row& row) {
  if (file.Has("cpu_milli")) return std::llround(file.Number(row, "cpu_milli", 0, 1e9));
  return file.Has("cpu") ? std::optional(file.Amount(row, "cpu", kCpu)) : std::nullopt;
}

std::optional<int64_t> MemoryInRow(const Columns& file, const Csv::Row& row) {
  if (file.Has("memory_mib")) return std::llround(file.Number(row, "memory_mib", 0, 1e9) * (1 << 20));
  if (file.Has("memory_gib")) return std::llround(file.Number(row, "memory_gib", 0, 1e6) * (1 << 30));
  return file.Has("memory") ? std::optional(file.Amount(row, "memory", kMemory)) : std::nullopt;
}

// Gives each row its name, which no other may have.
class RowNames {
 public:
  RowNames(const Columns& file, std::string_view noun) : file_(file), noun_(noun) {
    if (file.csv().rows().empty()) file.csv().Fail(file.csv().header(), fmt::format("no {} follows the header", noun));
  }

  std::string Of(const Csv::Row& row) {
    std::string name =
        file_.Has("name") ? std::string(file_.Text(row, "name")) : fmt::format("{}-{}", noun_, lines_.size());
    if (name.empty()) file_.Fail(row, "name", "a name");
    const auto [first, is_new] = lines_.emplace(name, row.line);
    if (!is_new) file_.csv().Fail(row, fmt::format("the {} \"{}\" is also on line {}", noun_, name, first->second));
    return name;
  }

 private:
  const Columns& file_;
  std::string_view noun_;
  std::map<std::string, size_t> lines_;
};

// Puts node-2 before node-10.
std::pair<size_t, std::string_view> NameOrder(const std::string& name) { return {name.size(), name}; }

GpuRequest GpusInRow(const Columns& file, const Csv::Row& row) {
  GpuRequest gpus;
  if (const double count = file.Number(row, "gpus", 0, kMostJobGpus); count > 0 && count < 1) {
    gpus = {.count = 1, .milli = std::max(static_cast<int>(std::lround(count * kWholeGpu)), 1)};
  } else {
    gpus.count = file.Integer(row, "gpus", 0, kMostJobGpus);
    if (gpus.count == 0) return gpus;
    if (file.Has("gpu_milli")) gpus.milli = file.Integer(row, "gpu_milli", 1, kWholeGpu);
  }
  boost::split(gpus.models, std::string(file.Text(row, "models")), boost::is_any_of("|"));
  for (std::string& model : gpus.models) boost::trim(model);
  std::erase(gpus.models, "");
  std::ranges::sort(gpus.models);
  gpus.models.erase(std::unique(gpus.models.begin(), gpus.models.end()), gpus.models.end());
  return gpus;
}

// Into the fewest equal pods that fit a node.
void SplitIntoPods(TraceJob& job, int node_gpus) {
  int each = std::max(node_gpus, 1);
  if (job.gpus.count <= each) return;
  while (job.gpus.count % each != 0) --each;
  job.pods = std::exchange(job.gpus.count, each) / each;
  job.cpu /= job.pods;
  job.memory /= job.pods;
}

void ReadJobTimes(const Columns& file, const Csv::Row& row, TraceJob& job) {
  job.submitted = file.Moment(row, "submitted");
  if (file.Has("duration")) {
    job.duration = file.Span(row, "duration");
  } else {
    const bool ran = !file.Text(row, "started").empty();
    job.duration = file.Moment(row, "ended") - (ran ? file.Moment(row, "started") : job.submitted);
    if (job.duration < Duration{0}) file.Fail(row, "ended", "a time after the job's start");
  }
  if (!file.Text(row, "max_runtime").empty()) job.declared = file.Span(row, "max_runtime");
  if (!file.Text(row, "priority").empty()) job.priority = file.Integer(row, "priority", -1'000'000'000, 1'000'000'000);
  job.queue = file.Text(row, "queue");
}

}  // namespace

std::vector<TraceNode> ReadTraceNodes(const std::string& path, const std::vector<std::string>& mappings) {
  const Columns file(path,
                     WithAmountFields({{"name", "sn", "node", "node_name", "node_id", "host", "hostname", "machine"},
                                       {"model", "gpu_model", "gpu_type"}}),
                     mappings, "--node-column");
  file.Require({"gpus"}, "the number of GPUs");
  RowNames names(file, "node");
  std::vector<TraceNode> nodes;
  for (const Csv::Row& row : file.csv().rows()) {
    if (nodes.size() == kMaxTraceNodes)
      file.csv().Fail(row, fmt::format("more than the limit of {} nodes", kMaxTraceNodes));
    nodes.push_back({.name = names.Of(row),
                     .cpu = CpuInRow(file, row).value_or(kAmple),
                     .memory = MemoryInRow(file, row).value_or(kAmple),
                     .gpus = file.Integer(row, "gpus", 0, kMaxGpusPerNode),
                     .model = std::string(file.Text(row, "model"))});
  }
  std::ranges::sort(nodes, {}, [](const TraceNode& node) { return NameOrder(node.name); });
  return nodes;
}

std::vector<TraceJob> ReadTraceJobs(const std::string& path, const JobReading& reading) {
  const Columns file(path,
                     WithAmountFields({{"name", "job_id", "job", "pod", "pod_name", "job_name", "id"},
                                       {"gpu_milli"},
                                       {"models", "gpu_spec", "gpu_model", "gpu_type"},
                                       {"pods", "replicas", "workers"},
                                       {"submitted", "submission_time", "creation_time", "submit_time", "submit",
                                        "arrival_time", "arrival"},
                                       {"duration", "runtime", "elapsed"},
                                       {"started", "scheduled_time", "start_time", "start"},
                                       {"ended", "deletion_time", "end_time", "end"},
                                       {"max_runtime", "time_limit"},
                                       {"queue", "team", "vc", "account"},
                                       {"priority"}}),
                     reading.mappings, "--pod-column");
  file.Require({"gpus"}, "the number of GPUs");
  if (reading.timed) {
    file.Require({"submitted"}, "the time of arrival, which only --fill does without");
    file.Require({"duration", "ended"}, "the run time, which only --fill does without");
  }
  RowNames names(file, "job");
  std::vector<TraceJob> jobs;
  for (const Csv::Row& row : file.csv().rows()) {
    TraceJob& job = jobs.emplace_back(TraceJob{.name = names.Of(row),
                                               .cpu = CpuInRow(file, row).value_or(0),
                                               .memory = MemoryInRow(file, row).value_or(0),
                                               .gpus = GpusInRow(file, row)});
    if (file.Has("pods")) {
      job.pods = file.Integer(row, "pods", 1, kMostJobGpus);
    } else if (!file.Has("gpu_milli")) {
      SplitIntoPods(job, reading.node_gpus);
    }
    if (reading.timed) ReadJobTimes(file, row, job);
  }
  if (!reading.timed) return jobs;
  std::ranges::sort(jobs, {}, [](const TraceJob& job) { return std::pair(job.submitted, NameOrder(job.name)); });
  const Duration first = jobs.front().submitted;
  for (TraceJob& job : jobs) job.submitted -= first;
  return jobs;
}

void ReadSwitches(const std::string& path, std::vector<TraceNode>& nodes) {
  const Columns file(
      path,
      {{"name", "ip", "sn", "node", "host", "hostname"}, {"leaf", "asw", "rack"}, {"spine", "psw"}, {"core", "dsw"}},
      std::vector<std::string>{}, "");
  file.Require({"leaf"}, "the switch at the top of the rack");
  RowNames names(file, "host");
  std::map<std::string, Switches> hosts;
  std::vector<Switches> in_order;
  for (const Csv::Row& row : file.csv().rows()) {
    // The names of switches may repeat under different parents.
    const std::string core(file.Text(row, "core"));
    const std::string spine = fmt::format("{}.{}", core, file.Text(row, "spine"));
    in_order.push_back({fmt::format("{}.{}", spine, file.Text(row, "leaf")), file.Has("spine") ? spine : "", core});
    hosts[names.Of(row)] = in_order.back();
  }
  std::ranges::sort(in_order);
  const bool by_name = std::ranges::any_of(nodes, [&](const TraceNode& node) { return hosts.contains(node.name); });
  if (!by_name && hosts.size() < nodes.size()) {
    throw InputError(fmt::format("{}: has {} hosts, but the cluster has {} nodes", path, hosts.size(), nodes.size()));
  }
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i].switches = by_name ? hosts[nodes[i].name] : in_order[i];
}

std::vector<NodeFault> ReadNodeFaults(const std::string& path, const std::vector<TraceNode>& nodes, size_t fleet,
                                      uint64_t seed) {
  constexpr double kMostDays = 100'000;
  std::map<std::string, size_t> servers;
  std::vector<std::pair<std::string, NodeFault>> events;
  for (const Document& document : ParseDocuments(ReadTextFile(path), path)) {
    try {
      for (const Json& event : document.root().Items()) {
        const std::string_view type = event["event_type"].String();
        if (type != "fault_start" && type != "fault_end") event["event_type"].Fail("expected fault_start or fault_end");
        const double days = event["event_time"].Number().value_or(-1);
        if (days < 0 || days > kMostDays) event["event_time"].Fail("expected a number of days");
        if (!event["node_id"]) event["node_id"].Fail("expected a node's name");
        const auto at = std::chrono::round<Duration>(std::chrono::duration<double, std::chrono::days::period>(days));
        events.emplace_back(event["node_id"].Scalar(), NodeFault{.at = at, .begins = type == "fault_start"});
        servers.emplace(events.back().first, nodes.size());
      }
    } catch (const FieldError& error) {
      document.Fail(error);
    }
  }

  bool by_name = false;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!servers.contains(nodes[i].name)) continue;
    servers[nodes[i].name] = i;
    by_name = true;
  }
  if (!by_name) {
    std::vector<size_t> places(std::max({fleet, nodes.size(), servers.size()}));
    std::iota(places.begin(), places.end(), 0);
    Draws(seed).Shuffle(places);
    size_t next = 0;
    for (auto& [name, place] : servers) place = places[next++];
  }
  std::vector<NodeFault> faults;
  for (auto& [server, fault] : events) {
    fault.node = servers[server];
    if (fault.node < nodes.size()) faults.push_back(fault);
  }
  std::ranges::stable_sort(faults, {}, [](const NodeFault& fault) { return std::pair(fault.at, !fault.begins); });
  return faults;
}

}  // namespace muster
