#include "simulator/report/unfinished.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

namespace muster {
namespace {

// The same job, as each of several runs left it.
using Sightings = std::vector<const RunReport::UnfinishedJob*>;

std::string RunsInWords(const RunReport& report, const Sightings& sightings) {
  if (sightings.size() == report.policies.size() * std::max<size_t>(report.sizes.size(), 1)) return "every run";
  std::map<size_t, std::vector<std::string_view>> policies_by_size;
  for (const RunReport::UnfinishedJob* job : sightings) policies_by_size[job->nodes.value_or(0)].push_back(job->policy);
  std::vector<std::string> parts;
  for (const auto& [nodes, policies] : policies_by_size) {
    const std::string size = fmt::format("{} node{}", nodes, nodes == 1 ? "" : "s");
    const std::string names = fmt::to_string(fmt::join(policies, ", "));
    parts.push_back(nodes == 0 ? names : policies.size() == report.policies.size() ? size : size + " under " + names);
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

std::vector<UnfinishedGroup> GroupUnfinished(const RunReport& report) {
  std::map<std::pair<std::string_view, std::string_view>, Sightings> by_name_and_reason;
  for (const RunReport::UnfinishedJob& job : report.unfinished)
    by_name_and_reason[{job.name, job.reason}].push_back(&job);

  std::map<std::tuple<std::string, std::string_view, std::string_view>, Sightings> alike;
  for (const auto& [key, sightings] : by_name_and_reason) {
    const RunReport::UnfinishedJob* job = sightings.front();
    alike[{RunsInWords(report, sightings), job->queue, job->reason}].push_back(job);
  }

  std::vector<UnfinishedGroup> groups;
  for (auto& [key, jobs] : alike) {
    std::ranges::sort(jobs);  // Back into the order of the trace.
    const auto [least, most] = std::ranges::minmax(jobs, {}, &RunReport::UnfinishedJob::gpus);
    UnfinishedGroup& group = groups.emplace_back(UnfinishedGroup{
        .queue = least->queue, .gpus = fmt::to_string(least->gpus), .runs = std::get<0>(key), .reason = least->reason});
    if (most->gpus > least->gpus) group.gpus += fmt::format(" to {}", most->gpus);
    for (const RunReport::UnfinishedJob* job : jobs) group.names.push_back(job->name);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const UnfinishedGroup& group) { return group.names.size(); });
  return groups;
}

std::string_view UnfinishedTitle(const RunReport& report) {
  return report.is_fill ? "Jobs that were not placed" : "Jobs that never finished";
}

}  // namespace muster
