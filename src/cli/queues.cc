#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <memory>
#include <optional>
#include <utility>

#include "cli/commands.h"
#include "cli/live/cluster_copy.h"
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

int ShowQueues(const LiveOptions& options) {
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  DescribeLiveKinds(options, client);
  ClusterCopy copy = CopyCluster(client);
  copy.RequireUsable();
  LiveSettings live = FindSettings(options, client);
  live.settings.max_binds_in_flight = 0;  // What waits is to be counted as waiting, even if it fits.
  const std::vector<QueueView> queues = EngineOver(std::move(copy), live.settings).Inspect().Queues(options.ns);
  if (options.json()) {
    PrintJsonLine(live.AddedTo(fmt::format(R"({{"queues":{}}})", boost::json::serialize(ViewsAsJson(queues)))));
  } else {
    fmt::print("{}", QueuesAsTable(queues));
  }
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
