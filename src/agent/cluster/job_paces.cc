#include "agent/cluster/job_paces.h"

#include <fmt/format.h>

#include <boost/json/value.hpp>
#include <utility>

#include "kube/encoding.h"
#include "objects/fields.h"

namespace muster {
namespace {

constexpr std::string_view kJobLabelPrefix = "job.muster.dev/";

std::string JobLabel(const std::string& job) { return std::string(kJobLabelPrefix) + job; }

}  // namespace

// FNV-1a: std::hash may differ between builds.
std::string JobId(std::string_view name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : name) hash = (hash ^ c) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

JobPaces ReadJobPaces(const Json& gpu_node) {
  JobPaces jobs;
  for (const auto& [key, value] : gpu_node["metadata"]["labels"].Fields()) {
    if (key.starts_with(kJobLabelPrefix)) jobs.emplace(key.substr(kJobLabelPrefix.size()), std::nullopt);
  }
  for (const Json& entry : gpu_node["status"]["jobs"].Items()) {
    const auto found = jobs.find(std::string(entry["id"].String()));
    const std::optional<int> throughput = ReadCount(entry["throughput"]);
    const std::optional<Time> since = ParseTime(entry["since"].String());
    if (found == jobs.end() || !throughput || !since) continue;
    found->second = Pace{*throughput, ReadCount(entry["work"]), ReadCount(entry["clock"]), *since};
  }
  return jobs;
}

boost::json::array WriteJobPaces(const JobPaces& jobs) {
  boost::json::array entries;
  for (const auto& [id, pace] : jobs) {
    if (!pace) continue;
    boost::json::object entry = {{"id", id}, {"throughput", pace->throughput}, {"since", FormatTime(pace->since)}};
    if (pace->work) entry["work"] = *pace->work;
    if (pace->clock) entry["clock"] = *pace->clock;
    entries.push_back(std::move(entry));
  }
  return entries;
}

boost::json::object JobLabelChanges(const JobPaces& before, const JobPaces& after) {
  boost::json::object changes;
  for (const auto& [id, pace] : before) {
    if (!after.contains(id)) changes[JobLabel(id)] = nullptr;
  }
  for (const auto& [id, pace] : after) {
    if (!before.contains(id)) changes[JobLabel(id)] = "";
  }
  return changes;
}

std::string JobNodesPath(const std::string& job) {
  return fmt::format("/apis/muster.dev/v1/gpunodes?labelSelector={}&limit={}", EscapeUrl(JobLabel(job)),
                     kNodesCompared + 1);
}

std::vector<std::optional<Pace>> ReadOtherNodes(const Json& list, const std::string& job, const std::string& own_node) {
  std::vector<std::optional<Pace>> others;
  for (const Json& gpu_node : list["items"].Items()) {
    if (gpu_node["metadata"]["name"].String() == own_node || others.size() == kNodesCompared) continue;
    others.push_back(ReadJobPaces(gpu_node)[job]);
  }
  return others;
}

}  // namespace muster
