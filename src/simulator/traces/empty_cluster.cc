#include "simulator/traces/empty_cluster.h"

#include <fmt/format.h>

#include <algorithm>

namespace muster {
namespace {

int64_t PodsOnEmptyNode(const TraceNode& node, const TraceJob& job) {
  const GpuRequest& gpus = job.gpus;
  if (gpus.count > node.gpus || (!gpus.models.empty() && std::ranges::count(gpus.models, node.model) == 0)) return 0;
  int64_t pods = gpus.count > 0 ? node.gpus * (kWholeGpu / gpus.milli) / gpus.count : job.pods;
  if (job.cpu > 0) pods = std::min(pods, node.cpu / job.cpu);
  return job.memory > 0 ? std::min(pods, node.memory / job.memory) : pods;
}

bool FitsEmptyNodes(const std::vector<TraceNode>& nodes, const TraceJob& job) {
  int64_t room = 0;
  return std::ranges::any_of(nodes,
                             [&](const TraceNode& node) { return (room += PodsOnEmptyNode(node, job)) >= job.pods; });
}

}  // namespace

EmptyCluster::EmptyCluster(const std::vector<TraceNode>& nodes) : nodes_(nodes) {
  for (const TraceNode& node : nodes) {
    if (node.gpus > 0 && !node.model.empty()) models_.insert(node.model);
  }
}

std::string EmptyCluster::Objection(const TraceJob& job) const {
  if (FitsEmptyNodes(nodes_, job)) return "";
  if (std::string objection = ModelObjection(job); !objection.empty()) return objection;
  // The job's needs one by one, to find the first that is too much.
  const std::pair<TraceJob, std::string_view> needs[] = {
      {{.pods = job.pods, .gpus = {.count = job.gpus.count, .milli = job.gpus.milli}}, "GPUs"},
      {{.pods = job.pods, .gpus = job.gpus}, "GPUs of its model"},
      {{.pods = job.pods, .cpu = job.cpu, .gpus = job.gpus}, "CPU"},
      {job, "memory"}};
  const auto* unmet =
      std::ranges::find_if(needs, [&](const auto& need) { return !FitsEmptyNodes(nodes_, need.first); });
  return fmt::format("it would not fit even on the empty cluster, for lack of {}", unmet->second);
}

std::string EmptyCluster::ModelObjection(const TraceJob& job) const {
  const std::vector<std::string>& wanted = job.gpus.models;
  const bool met = wanted.empty() || std::ranges::any_of(wanted, [&](const auto& m) { return models_.contains(m); });
  return met ? "" : LackOf(wanted);
}

void EmptyCluster::NoteMissingModels(const std::vector<TraceJob>& jobs, const TraceNotes& note) const {
  std::set<std::string> missing;
  for (const TraceJob& job : jobs) {
    for (const std::string& model : job.gpus.models) {
      if (!models_.contains(model)) missing.insert(model);
    }
  }
  if (missing.empty()) return;
  note(LackOf({missing.begin(), missing.end()}) + ". To let jobs take any model, give --pod-column models=");
}

std::string EmptyCluster::LackOf(const std::vector<std::string>& models) const {
  return fmt::format("no node has the GPU model{} {}; the nodes {}", models.size() == 1 ? "" : "s", QuotedNames(models),
                     models_.empty() ? "name no model" : "have " + QuotedNames({models_.begin(), models_.end()}));
}

}  // namespace muster
