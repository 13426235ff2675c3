#include "agent/status.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>
#include <map>

#include "objects/fields.h"
#include "objects/kinds.h"
#include "objects/writes/gpu_node.h"

namespace muster {
namespace {

boost::json::object WriteBaseline(const GpuBaseline& baseline) {
  boost::json::object fields;
  auto put = [&](std::string_view key, auto value) {
    if (value > 0) fields[key] = value;
  };
  put("pcieWidth", baseline.pcie_width);
  put("dozingPcieWidth", baseline.dozing_pcie_width);
  put("nvlinks", baseline.nvlinks);
  put("forgivenErrors", baseline.forgiven_errors);
  put("lastXid", baseline.last_xid);
  put("burnInThroughput", baseline.burn_in_throughput);
  if (!baseline.burn_in_boot.empty()) fields["burnInBoot"] = baseline.burn_in_boot;
  return fields;
}

GpuBaseline ReadBaseline(const Json& fields) {
  return {.pcie_width = ReadCount(fields["pcieWidth"]).value_or(0),
          .dozing_pcie_width = ReadCount(fields["dozingPcieWidth"]).value_or(0),
          .nvlinks = ReadCount(fields["nvlinks"]).value_or(0),
          .forgiven_errors = fields["forgivenErrors"].Int().value_or(0),
          .last_xid = ReadCount(fields["lastXid"]).value_or(0),
          .burn_in_throughput = fields["burnInThroughput"].Number().value_or(0),
          .burn_in_boot = std::string(fields["burnInBoot"].String())};
}

std::string HealthSummary(const std::vector<GpuStatus>& gpus) {
  std::map<GpuHealth, int> counts;
  for (const GpuStatus& status : gpus) ++counts[status.gpu.health];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (auto [health, count] : counts) parts.push_back(fmt::format("{} {}", count, GpuHealthName(health)));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string DescribeHealth(const Gpu& gpu) {
  return fmt::format("{} is {}{}{}", gpu.uuid, GpuHealthName(gpu.health), gpu.reason.empty() ? "" : ": ", gpu.reason);
}

boost::json::object WriteGpuStatuses(const std::vector<GpuStatus>& gpus) {
  boost::json::array entries;
  for (const auto& [gpu, bus_id, record] : gpus) {
    boost::json::object entry = WriteGpu(gpu);
    if (!bus_id.empty()) entry["busId"] = bus_id;
    if (record.quarantines > 0) entry["quarantines"] = record.quarantines;
    if (record.baseline != GpuBaseline{}) entry["baseline"] = WriteBaseline(record.baseline);
    if (!record.slow_job.empty()) entry["slowJob"] = record.slow_job;
    if (!record.cleared_of.empty())
      entry["clearedOf"] = boost::json::array(record.cleared_of.begin(), record.cleared_of.end());
    entries.push_back(std::move(entry));
  }
  return {{"summary", HealthSummary(gpus)}, {"gpus", std::move(entries)}};
}

std::vector<GpuStatus> ReadGpuStatuses(const Json& gpu_node) {
  std::map<std::string_view, Json> entries;
  for (const Json& entry : gpu_node["status"]["gpus"].Items()) entries.emplace(entry["uuid"].String(), entry);
  std::vector<GpuStatus> statuses;
  const Object object = FindKind("muster.dev/GpuNode")->read(gpu_node);
  for (const Gpu& gpu : std::get<GpuNode>(object).gpus) {
    const Json& entry = entries[gpu.uuid];
    statuses.push_back({.gpu = gpu,
                        .bus_id = std::string(entry["busId"].String()),
                        .record = {.health = gpu.health,
                                   .finding = {.cause = gpu.cause, .evidence = gpu.reason},
                                   .since = gpu.since,
                                   .quarantines = ReadCount(entry["quarantines"]).value_or(0),
                                   .baseline = ReadBaseline(entry["baseline"]),
                                   .slow_job = std::string(entry["slowJob"].String()),
                                   .cleared_of = entry["clearedOf"].Strings()}});
  }
  return statuses;
}

}  // namespace muster
