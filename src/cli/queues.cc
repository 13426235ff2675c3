#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include "cli/commands.h"
#include "cli/live/job_list.h"
#include "cli/live/live_settings.h"
#include "cli/live/options.h"
#include "engine/explain/inspector.h"
#include "formats/table.h"
#include "web/view_json.h"

namespace muster {
namespace {

std::string QueueCell(const std::string& resource, std::optional<double> amount) {
  if (!amount) return "-";
  return resource == kMemory ? FormatAmount(kMemory, static_cast<int64_t>(*amount)) : fmt::to_string(*amount);
}

// Devices, and whatever else the queue bounds; CPU if there is neither.
std::vector<std::pair<std::string, QueueAmounts>> ResourcesToShow(const QueueView& queue) {
  std::vector<std::pair<std::string, QueueAmounts>> shown;
  for (const auto& [name, amounts] : queue.resources) {
    const bool device = name.find('/') != std::string::npos;
    if (device || amounts.guarantee || amounts.limit)
      shown.emplace(device ? shown.begin() : shown.end(), name, amounts);
  }
  if (!shown.empty()) return shown;
  const auto cpu = queue.resources.find(std::string(kCpu));
  return {{std::string(kCpu), cpu == queue.resources.end() ? QueueAmounts{} : cpu->second}};
}

std::string QueuesAsTable(const std::vector<QueueView>& queues) {
  Table table({"QUEUE", "WEIGHT", "RUNNING", "WAITING", "RESOURCE", "USED", "HELD", "GUARANTEE", "LIMIT", "WANTED"});
  std::string problems;
  for (const QueueView& queue : queues) {
    std::vector<std::string> head = {std::string(2 * static_cast<size_t>(queue.depth), ' ') + queue.name,
                                     fmt::to_string(queue.weight), fmt::to_string(queue.running_gangs),
                                     fmt::to_string(queue.waiting_gangs)};
    for (const auto& [name, amounts] : ResourcesToShow(queue)) {
      std::vector<std::string> row = std::exchange(head, std::vector<std::string>(head.size()));
      row.insert(row.end(), {name, QueueCell(name, amounts.used), QueueCell(name, amounts.promised),
                             QueueCell(name, amounts.guarantee), QueueCell(name, amounts.limit),
                             QueueCell(name, amounts.waiting)});
      table.Add(std::move(row));
    }
    if (!queue.problem.empty()) problems += Printable(fmt::format("{}: {}", queue.name, queue.problem)) + '\n';
  }
  return table.Text() + (problems.empty() ? "" : "\nSpecs that are not in force:\n" + problems);
}

// By queue, then by reason code: the jobs that wait but are not ready to be placed.
using OutOfLine = std::map<std::string, std::map<std::string, int>>;

OutOfLine CountOutOfLine(const std::vector<JobView>& jobs) {
  OutOfLine counts;
  for (const JobView& job : jobs) {
    if (job.gang.state != GangView::State::kWaiting || job.code.empty()) continue;
    if (job.gang.place == 0 || job.gang.waiting == 0) ++counts[job.gang.queue][job.code];
  }
  return counts;
}

std::string OutOfLineAsTable(const OutOfLine& counts) {
  Table table({"QUEUE", "JOBS", "CAUSE"});
  for (const auto& [queue, by_code] : counts) {
    for (const auto& [code, count] : by_code) table.Add({queue.empty() ? "-" : queue, fmt::to_string(count), code});
  }
  return table.empty() ? "" : "\nJobs that are not ready to be placed:\n" + table.Text();
}

int ShowQueues(const LiveOptions& options) {
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  DescribeLiveKinds(options, client);
  const std::string own_ns = options.NamespaceIn(client.config());
  const JobList list = ListJobs(options, client, {.ns = options.ns, .own_ns = own_ns});
  if (!list.queues) {
    throw std::runtime_error(Printable(
        "you may not list pods and nodes across the cluster, nor standings.muster.dev in namespace " + own_ns));
  }
  OutOfLine counts = CountOutOfLine(list.jobs);
  if (!options.json()) {
    fmt::print("{}{}", QueuesAsTable(*list.queues), OutOfLineAsTable(counts));
    return kExitSuccess;
  }
  boost::json::array queues;
  for (const QueueView& queue : *list.queues) {
    boost::json::object json = ViewAsJson(queue);
    for (const auto& [code, count] : counts[queue.name])
      json.emplace("notReady", boost::json::object()).first->value().as_object()[code] = count;
    queues.emplace_back(std::move(json));
  }
  const std::string json = fmt::format(R"({{"queues":{}}})", boost::json::serialize(queues));
  PrintJsonLine(list.live ? list.live->AddedTo(json) : json);
  return kExitSuccess;
}

}  // namespace

Command QueuesCommand() {
  const auto options = std::make_shared<LiveOptions>();
  Command command{.name = "queues",
                  .summary = "Show the tree of queues, with usage against guarantee",
                  .run = [options] { return ShowQueues(*options); }};
  options->AddTo(command.flags, "Only the queues with work from this namespace");
  return command;
}

}  // namespace muster
